package kafka

import (
	"context"
	"encoding/binary"
	"io"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ackscope/brokers"
)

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
