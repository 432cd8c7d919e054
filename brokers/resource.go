package brokers

import "context"

// Resource is something that a run makes on a broker. Its kind is the broker's own word.
type Resource struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Of names the resource that this one is part of, if any.
	Of string `json:"of,omitempty"`
}

func (r Resource) String() string {
	if r.Of != "" {
		return r.Kind + " " + r.Name + " of " + r.Of
	}
	return r.Kind + " " + r.Name
}

// Remover is a Driver that can remove what another has left, with no call of Create.
type Remover interface {
	// Remove takes what a setup's Creates listed. What is not there is no error.
	Remove(ctx context.Context, resources []Resource) error
}
