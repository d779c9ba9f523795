package analysis

import "backwake/schema"

func flappingAnalyzer() analyzer {
	return analyzer{kind: schema.NodeFlapping}
}
