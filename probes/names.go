package probes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"ackscope/brokers"
)

// longestTypo is the edit distance up to which a name is taken for a slip.
const longestTypo = 2

// FindExperiment returns the built-in experiment of that name.
func FindExperiment(name string) (Scenario, error) {
	return find("experiment", name, Catalog(), func(s Scenario) string { return s.Name })
}

// FindSetup returns the setup of that name.
func FindSetup(name string, setups []brokers.Setup) (brokers.Setup, error) {
	return find("setup", name, setups, func(s brokers.Setup) string { return s.Name })
}

func find[T any](kind, name string, items []T, nameOf func(T) string) (found T, err error) {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = nameOf(item)
	}
	if i := slices.Index(names, name); i >= 0 {
		return items[i], nil
	}
	return found, unknown(kind, name, names)
}

func unknown(kind, name string, valid []string) error {
	if name == "" {
		return brokers.Invalid("no %s is named; the %[1]ss are %s", kind, strings.Join(valid, ", "))
	}
	return brokers.Invalid("unknown %s %q%s; the %[1]ss are %[4]s", kind, name, suggestion(name, valid), strings.Join(valid, ", "))
}

func suggestion(name string, valid []string) string {
	best, bestDistance := "", longestTypo+1
	for _, candidate := range valid {
		if distance := levenshtein.ComputeDistance(strings.ToLower(name), candidate); distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %s?)", best)
}
