package standin

import (
	"fmt"

	"ackscope/brokers/rabbitmq/internal/wire"
)

// The reply codes of AMQP. Those from 500 on close the connection, and the others only the channel.
const (
	codeNotFound           = 404
	codePreconditionFailed = 406
	codeFrameError         = 501
	codeChannelError       = 504
	codeUnexpectedFrame    = 505
	codeNotAllowed         = 530
	codeNotImplemented     = 540
)

// fault is a refusal, as the client will see it.
type fault struct {
	code uint16
	text string
}

func (f fault) Error() string { return f.text }

func (f fault) endsConnection() bool { return f.code >= 500 }

func (f fault) as(closing wire.Method) wire.Fields {
	return closing.Fields().Short(f.code).ShortString(f.text).Long(0)
}

func notImplemented(format string, args ...any) error {
	return fault{codeNotImplemented, "NOT_IMPLEMENTED - not implemented in the stand-in: " + fmt.Sprintf(format, args...)}
}

func preconditionFailed(format string, args ...any) error {
	return fault{codePreconditionFailed, "PRECONDITION_FAILED - " + fmt.Sprintf(format, args...)}
}

func unexpectedFrame(expected string) error {
	return fault{codeUnexpectedFrame, "UNEXPECTED_FRAME - expected " + expected}
}
