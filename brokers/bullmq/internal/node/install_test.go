package node

import (
	"encoding/json"
	"errors"
	"io/fs"
	"strings"
	"testing"

	"ackscope/brokers"
)

func TestTheLabelIsTheVersionThatIsInstalled(t *testing.T) {
	data, _ := fs.ReadFile(scriptFiles, "package-lock.json")
	var lock struct {
		Packages map[string]struct{ Version, Resolved string }
	}
	if err := json.Unmarshal(data, &lock); err != nil {
		t.Fatal(err)
	}
	if got := lock.Packages["node_modules/bullmq"].Version; got != Version {
		t.Errorf("the lock file has BullMQ %s, and Version is %s", got, Version)
	}
	for name, locked := range lock.Packages {
		if locked.Resolved != "" {
			t.Errorf("%s is tied to one registry", name)
		}
	}
}

func TestAMissingNodeSaysHowToGetIt(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := Install(t.Context(), nil)
	if !errors.Is(err, brokers.ErrUnsupported) || !strings.Contains(err.Error(), "nodejs.org") {
		t.Errorf("it gives %v", err)
	}
}
