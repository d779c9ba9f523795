package rule

import "slices"

// ReadsCall reports whether any rule reads such a call, so that the work of
// preparing its bodies can be spared.
func (x *Index) ReadsCall(resource, subresource, verb string) bool {
	reads := func(request Request) bool { return slices.Contains(request.Verbs, verb) }
	if subresource == "" {
		return slices.ContainsFunc(x.requests[resource], reads)
	}
	return slices.ContainsFunc(x.requests[resource+"/"+subresource], reads) || slices.ContainsFunc(x.requests["*/"+subresource], reads)
}
