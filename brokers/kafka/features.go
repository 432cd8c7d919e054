package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// The metadata.version from which a share group has a lag, and its fetch can stop within a batch.
	shareGroupLevel = 28
	// The metadata.version from which a share group can have a delivery limit of its own.
	perGroupLimitLevel = 30
	// The share.version that has dead-letter topics.
	deadLetterLevel = 2
)

// releases gives the first metadata.version of each release, newest first.
var releases = []struct {
	level   int16
	version string
}{{34, "4.5+"}, {31, "4.4"}, {perGroupLimitLevel, "4.3"}, {shareGroupLevel, "4.2"}, {26, "4.1"}, {22, "4.0"}}

// features are the levels that a cluster has finalized.
type features struct {
	metadata, share int16
}

func readFeatures(ctx context.Context, client *kgo.Client) (features, error) {
	request := kmsg.NewPtrApiVersionsRequest()
	request.ClientSoftwareName, request.ClientSoftwareVersion = "ackscope", "1"
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return features{}, err
	}
	var found features
	for _, feature := range response.FinalizedFeatures {
		switch feature.Name {
		case "metadata.version":
			found.metadata = feature.MaxVersionLevel
		case "share.version":
			found.share = feature.MaxVersionLevel
		}
	}
	return found, kerr.ErrorForCode(response.ErrorCode)
}

func (f features) hasShareGroups() bool { return f.share >= 1 && f.metadata >= shareGroupLevel }

// version infers major.minor, which the protocol does not carry. It is a floor:
// an upgraded cluster keeps its old level until someone raises it.
func (f features) version() string {
	for _, release := range releases {
		if f.metadata >= release.level {
			return release.version
		}
	}
	return "before 4.0"
}
