package rabbitmq

import (
	"strings"
	"testing"
)

func TestWhatOnlyAnOlderBrokerGivesUpOn(t *testing.T) {
	for verbs, want := range map[string]struct {
		unsafe bool
		says   string
	}{
		"reject|reject|reject":                    {},
		"nack, no requeue":                        {},
		"nack|lost channel|nack|lost channel":     {},
		"nack|nack|nack":                          {true, "counts a nack"},
		"lost channel|nack|nack|nack|nack|nack":   {true, "counts a nack"},
		"nack|nack|nack|nack|nack|lost channel":   {true, "counts a nack"},
		"taken back|taken back":                   {true, "counts a timeout"},
		"nack|nack|nack|nack, no requeue":         {false, "x-delivery-count"},
		"reject|reject|reject|reject, no requeue": {},
	} {
		got := caveatBefore43("4.2.5", strings.Split(verbs, "|"))
		if got.Unsafe != want.unsafe || !strings.Contains(got.Text, want.says) || (got.Text == "") != (want.says == "") {
			t.Errorf("%s gives %+v", verbs, got)
		}
	}
}
