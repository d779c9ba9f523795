package analysis

import "backwake/schema"

func scaleUpFailedAnalyzer() analyzer {
	return analyzer{kind: schema.ScaleUpFailed}
}
