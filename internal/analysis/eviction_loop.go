package analysis

import "backwake/schema"

func evictionLoopAnalyzer() analyzer {
	return analyzer{kind: schema.EvictionLoop}
}
