package kafka

import (
	"context"
	"encoding/binary"
	"io"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ackscope/brokers"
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

// beforeLogin sends ApiVersions as the first request of a connection. A node that wants a login answers that request
// once without one, and kgo spends the one answer on itself.
type beforeLogin struct {
	conn io.ReadWriter
}

func (b beforeLogin) Request(_ context.Context, request kmsg.Request) (kmsg.Response, error) {
	const firstWithFeatures = 3
	request.SetVersion(firstWithFeatures)
	if _, err := b.conn.Write(kmsg.NewRequestFormatter().AppendRequest(nil, request, 0)); err != nil {
		return nil, err
	}
	var header struct{ Size, CorrelationID uint32 }
	if err := binary.Read(b.conn, binary.BigEndian, &header); err != nil {
		return nil, err
	}
	const correlationIDSize, longestBody = 4, 1 << 20
	bodySize := min(int64(header.Size)-correlationIDSize, longestBody)
	body, err := io.ReadAll(io.LimitReader(b.conn, bodySize))
	if err != nil {
		return nil, err
	}
	response := request.ResponseKind()
	return response, response.ReadFrom(body)
}

// readFeaturesBeforeLogin asks the first seed that answers.
func readFeaturesBeforeLogin(ctx context.Context, a access) (features, bool) {
	ctx, cancel := context.WithTimeout(ctx, brokers.DialTimeout)
	defer cancel()
	for _, seed := range a.seeds {
		conn, err := a.dial(ctx, "tcp", seed)
		if err != nil {
			continue
		}
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		if found, err := readFeatures(ctx, beforeLogin{conn}); err == nil {
			return found, true
		}
	}
	return features{}, false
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
