package analysis

import "backwake/schema"

func hpaAnalyzer() analyzer {
	return analyzer{kind: schema.HPAScaling}
}
