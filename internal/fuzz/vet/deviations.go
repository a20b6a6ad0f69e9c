package vet

func deviations() []*Hazard {
	return nil
}
