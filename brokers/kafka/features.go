package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// shareGroupLevel is the metadata.version from which a share group has a lag, and its fetch can stop within a batch.
	shareGroupLevel = 28
	// perGroupLimitLevel is the metadata.version from which a share group can have a delivery limit of its own.
	perGroupLimitLevel = 30
	// deadLetterLevel is the share.version that has dead-letter topics.
	deadLetterLevel = 2
)

// releases gives the first metadata.version of each release, newest first.
var releases = []struct {
	level   int16
	version string
}{
	{level: 34, version: "4.5+"},
	{level: 31, version: "4.4"},
	{level: perGroupLimitLevel, version: "4.3"},
	{level: shareGroupLevel, version: "4.2"},
	{level: 26, version: "4.1"},
	{level: 22, version: "4.0"},
}

// features are the feature levels that a cluster has finalized. One that it lacks is 0.
type features struct {
	metadata int16 // metadata.version
	share    int16 // share.version
}

// readFeatures asks for the levels, which come with the response to ApiVersions.
func readFeatures(ctx context.Context, client kmsg.Requestor) (features, error) {
	request := kmsg.NewPtrApiVersionsRequest()
	request.ClientSoftwareName = "ackscope"
	request.ClientSoftwareVersion = "1"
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

func (f features) hasShareGroups() bool   { return f.share >= 1 && f.metadata >= shareGroupLevel }
func (f features) hasPerGroupLimit() bool { return f.metadata >= perGroupLimitLevel }
func (f features) hasDeadLetters() bool   { return f.share >= deadLetterLevel }

// version infers the release as major.minor, which the protocol does not carry. It is a lower bound:
// an upgraded cluster keeps its old level until someone raises it.
func (f features) version() string {
	for _, release := range releases {
		if f.metadata >= release.level {
			return release.version
		}
	}
	return "before 4.0"
}
