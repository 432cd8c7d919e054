package bullmq

import (
	"errors"
	"strings"
	"testing"

	"ackscope/brokers"
	"ackscope/brokers/bullmq/internal/layout"
)

func TestTheFormsOfARedisAddress(t *testing.T) {
	for text, want := range map[string]layout.Address{
		"localhost":                   {Host: "localhost", Port: 6379},
		"cache:7000":                  {Host: "cache", Port: 7000},
		"redis://:p%40ss@[::1]/2":     {Host: "::1", Port: 6379, Password: "p@ss", Database: 2},
		"rediss://ann:pw@cache:6380/": {Host: "cache", Port: 6380, Username: "ann", Password: "pw", TLS: true},
		"valkey://cache":              {Host: "cache", Port: 6379},
	} {
		if got, err := parseAddress(text); got != want || err != nil {
			t.Errorf("%s is read as %+v, %v", text, got, err)
		}
	}
}

func TestABadAddressHasItsFixAndNotItsPassword(t *testing.T) {
	for text, want := range map[string]string{
		"redis://secret@cache":                    "redis://:PASSWORD@HOST",
		"redis://:sec/secret@cache":               "percent-encoded",
		"redis://:secret@cache:70000":             "from 1 to 65535",
		"redis://:secret@cache/jobs":              "number of a database",
		"redis://cache?password=secret":           "would not be honoured",
		"redis+sentinel://:secret@cache/mymaster": "name the primary",
		"redis://": "not a Redis address",
	} {
		_, err := parseAddress(text)
		if !errors.Is(err, brokers.ErrInvalid) || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gives %v, want %q in it", text, err, want)
		}
	}
}

func FuzzAddress(f *testing.F) {
	f.Add("rediss://ann:pw@cache:6380/2")
	f.Add("[::1]:0")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := parseAddress(text)
		if err == nil && (got.Host == "" || got.Port < 1 || got.Database < 0) {
			t.Errorf("%q is read as %+v", text, got)
		}
		if err != nil && !errors.Is(err, brokers.ErrInvalid) {
			t.Errorf("%q gives %v", text, err)
		}
	})
}
