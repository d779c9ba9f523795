package analysis

import "backwake/schema"

func replicaScaleDownAnalyzer() analyzer {
	return analyzer{kind: schema.ReplicaScaleDown}
}
