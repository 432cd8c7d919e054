package probes

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"ackscope/brokers"
)

// DefaultPrefix begins the name of everything that a run creates.
const DefaultPrefix = "ackscope"

// storedMessageBytes is more than a run's own message takes, with the longest name and key and a broker's own header.
const storedMessageBytes = 256

var safePrefix = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]*(\.[A-Za-z0-9_-]+)*\.?$`)

// CheckPrefix refuses one that some broker would not take as part of a name.
func CheckPrefix(prefix string) error {
	const longest = 64
	if !safePrefix.MatchString(prefix) || len(prefix) > longest || strings.HasPrefix(prefix, "amq.") {
		return brokers.Invalid("--prefix %q must be up to %d of the letters a to z, digits, -, _ and single dots, begin with a letter or a digit, and not with amq and a dot", prefix, longest)
	}
	return nil
}

// nameFor gives the name of a run on its broker.
func (r Runner) nameFor(id string) string {
	prefix := cmp.Or(r.Prefix, DefaultPrefix)
	if strings.ContainsAny(prefix[len(prefix)-1:], "-_.") {
		return prefix + id
	}
	return prefix + "-" + id
}

// Footprint lists what a run of the plan would create, with ID in the place of its random id.
func (r Runner) Footprint(plan Plan) []brokers.Resource {
	return plan.setup.Creates(r.Spec(plan, "ID"))
}

// Spec is what a driver needs for the run with that id, but for its Record.
func (r Runner) Spec(plan Plan, id string) brokers.Spec { return plan.spec(r.nameFor(id)) }

func (p Plan) spec(name string) brokers.Spec {
	spec := brokers.Spec{Name: name, Settings: p.settings.Settings}
	// What a consumer holds when it stops counts as a failure too.
	spec.Settings.MayFail = p.settings.failOn.Set || p.settings.AckTimeout > 0 || p.scenario.takes(doStop)
	spec.Bytes = int64(p.settings.messages) * storedMessageBytes
	for _, st := range p.steps {
		if reader := cmp.Or(st.reader, mainReader); st.do == doStart && !slices.Contains(spec.Readers, reader) {
			spec.Readers = append(spec.Readers, reader)
		}
	}
	return spec
}
