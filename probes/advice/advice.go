package advice

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ackscope/brokers"
	"ackscope/probes"
	"ackscope/probes/internal/document"
	"ackscope/probes/internal/expect"
	"ackscope/probes/internal/trial"
	"ackscope/runs"
)

//go:embed claims.toml
var claimsFile string

// Kind says what a claim is for.
type Kind string

// The kinds, in the order in which claims are given.
const (
	Fits  Kind = "fits"
	Price Kind = "price"
	Bites Kind = "bites"
)

var kinds = []Kind{Fits, Price, Bites}

// Claim is a statement about a setup. Its plan expects what it states, so a run bears it out or does not.
type Claim struct {
	Kind Kind
	Text string
	Plan probes.Plan
	// Command makes the same run.
	Command string

	setup    string
	when     []string // answers, of which one must have been given; none for always
	settings runs.Knobs
}

// Fit is a setup that meets the needs.
type Fit struct {
	Setup    brokers.Setup
	Settings runs.Knobs
	Claims   []Claim
}

// Misfit is a setup that does not.
type Misfit struct {
	Setup string `json:"setup"`
	Why   string `json:"why"`
}

// Adviser knows the claims about the setups.
type Adviser struct {
	setups []brokers.Setup
	claims []Claim
}

// NewAdviser reads the claims. They are compiled in and tested, so a mistake in them is a bug.
func NewAdviser(setups []brokers.Setup) *Adviser {
	const mostClaims = 200
	a := &Adviser{setups: setups}
	root, err := document.Parse(claimsFile)
	if err == nil {
		err = root.Read("key", document.Key{Name: "claim", Read: document.EachTable(mostClaims, a.readClaim)})
	}
	if err != nil {
		panic(fmt.Sprint("claims.toml:", err))
	}
	slices.SortStableFunc(a.claims, func(x, y Claim) int { return slices.Index(kinds, x.Kind) - slices.Index(kinds, y.Kind) })
	return a
}

// readClaim makes a claim about each of the setups that the table names.
func (a *Adviser) readClaim(table *document.Value) error {
	var c Claim
	var t, advised trial.Trial
	var setups, when string
	var expectations []expect.Expectation
	keys := append(t.Keys(),
		document.Key{Name: "setups", Read: document.TextInto(&setups)},
		document.Key{Name: "when", Read: document.TextInto(&when)},
		document.Key{Name: "advise", Read: advised.ReadKnobs},
		document.Key{Name: "expect", Read: func(v *document.Value) (err error) {
			expectations, err = expect.Parse(v)
			return err
		}},
	)
	for _, kind := range kinds {
		keys = append(keys, document.Key{Name: string(kind), Read: func(v *document.Value) error {
			c.Kind = kind
			return document.ProseInto(&c.Text)(v)
		}})
	}
	if err := cmp.Or(table.Read("claim key", keys...), table.Require("claim", "setups", "experiment", "expect")); err != nil {
		return err
	}
	c.when, c.settings = strings.Fields(when), advised.Knobs
	for t.Setup = range strings.FieldsSeq(setups) {
		plan, err := t.Plan("", a.setups)
		if err != nil {
			return table.Blame(err)
		}
		c.setup, c.Plan, c.Command = t.Setup, plan.Expecting(expectations), command(t, plan.Setup())
		a.claims = append(a.claims, c)
	}
	return nil
}

func command(t trial.Trial, setup brokers.Setup) string {
	words := []string{"ackscope run", t.Experiment, t.Setup}
	for _, name := range slices.Sorted(maps.Keys(t.Knobs)) {
		words = append(words, fmt.Sprintf("--set %s=%s", name, t.Knobs[name]))
	}
	if t.StandIn != "" {
		words = append(words, fmt.Sprintf("--%s embedded:%s", strings.ToLower(setup.Product), t.StandIn))
	}
	return strings.Join(words, " ")
}

// Claims lists all that the adviser may say.
func (a *Adviser) Claims() []Claim { return slices.Clone(a.claims) }

// Advise lists the setups that fit, the simplest first, and those that do not.
func (a *Adviser) Advise(n Needs) (fits []Fit, misfits []Misfit) {
	for _, setup := range a.setups {
		fit, keepsOrder := Fit{Setup: setup, Settings: runs.Knobs{}}, false
		for _, c := range a.claims {
			if c.setup == setup.Name && (len(c.when) == 0 || slices.ContainsFunc(c.when, n.has)) {
				fit.Claims, keepsOrder = append(fit.Claims, c), keepsOrder || c.Kind == Fits && slices.Contains(c.when, inOrder)
				maps.Copy(fit.Settings, c.settings)
			}
		}
		switch why := n.misfit(setup); {
		case why != "":
			misfits = append(misfits, Misfit{setup.Name, why})
		case n.has(inOrder) && !keepsOrder:
			misfits = append(misfits, Misfit{setup.Name, "it does not keep a key's order"})
		default:
			fits = append(fits, fit)
		}
	}
	slices.SortStableFunc(fits, func(x, y Fit) int { return n.rank(x.Setup) - n.rank(y.Setup) })
	return fits, misfits
}
