package analysis

import "backwake/schema"

func scaleDownBlockedAnalyzer() analyzer {
	return analyzer{kind: schema.ScaleDownBlocked}
}
