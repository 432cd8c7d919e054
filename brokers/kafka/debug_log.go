package kafka

import (
	"context"
	"log/slog"

	"github.com/twmb/franz-go/pkg/kgo"

	"ackscope/internal/debuglog"
)

// clientLogger passes the log of one franz-go client to the debug log. franz-go logs no record's key or value.
type clientLogger struct {
	log *slog.Logger
}

var _ kgo.Logger = clientLogger{}

// debugLogOptions gives a client a logger if the debug log is on. Without one, the client formats no lines.
func debugLogOptions(clientID string) []kgo.Opt {
	if !debuglog.Enabled() {
		return nil
	}
	logger := clientLogger{log: debuglog.For("franz-go").With("client", clientID)}
	return []kgo.Opt{kgo.WithLogger(logger)}
}

// Level asks the client for all of its lines.
func (clientLogger) Level() kgo.LogLevel { return kgo.LogLevelDebug }

// Log writes one line, at the slog level that matches the client's.
func (l clientLogger) Log(clientLevel kgo.LogLevel, message string, keysAndValues ...any) {
	level := slog.LevelDebug
	switch clientLevel {
	case kgo.LogLevelError:
		level = slog.LevelError
	case kgo.LogLevelWarn:
		level = slog.LevelWarn
	case kgo.LogLevelInfo:
		level = slog.LevelInfo
	}
	l.log.Log(context.Background(), level, message, keysAndValues...)
}
