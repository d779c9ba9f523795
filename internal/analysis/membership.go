package analysis

import "backwake/schema"

func membershipAnalyzer() analyzer {
	return analyzer{kind: schema.LBMembership}
}
