package correlate

// Known gives a value as an incident's details hold it: nil if it is empty.
func Known[T comparable](value T) *T {
	var empty T
	if value == empty {
		return nil
	}
	return &value
}
