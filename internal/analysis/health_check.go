package analysis

import "backwake/schema"

func healthCheckAnalyzer() analyzer {
	return analyzer{kind: schema.HealthCheck}
}
