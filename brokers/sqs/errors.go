package sqs

import (
	"errors"
	"fmt"
	"net/url"

	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"ackscope/brokers"
)

const codeAccessDenied = "AccessDenied"

// errorCode is empty unless the server has sent the error.
func errorCode(err error) string {
	sent, wasSent := errors.AsType[smithy.APIError](err)
	switch {
	case !wasSent:
		return ""
	case sent.ErrorCode() == "AccessDeniedException":
		return codeAccessDenied
	}
	return sent.ErrorCode()
}

// isMissingQueue goes by the type, since the servers' codes differ.
func isMissingQueue(err error) bool { return errors.As(err, new(*types.QueueDoesNotExist)) }

// isStaleHandle is true where the server will not act on a receipt handle.
func isStaleHandle(err error) bool {
	return errors.As(err, new(*types.ReceiptHandleIsInvalid)) ||
		errors.As(err, new(*types.MessageNotInflight)) ||
		errorCode(err) == "InvalidParameterValue"
}

// serverError is an error that the server has sent, without the SDK's account of the request.
type serverError struct{ smithy.APIError }

func (e serverError) Error() string { return e.ErrorCode() + ": " + e.ErrorMessage() }
func (e serverError) Unwrap() error { return e.APIError }

// explain shortens an error of the SDK, and adds the fix where there is one. It passes nil on.
func explain(err error) error {
	sent, wasSent := errors.AsType[smithy.APIError](err)
	switch errorCode(err) {
	case codeAccessDenied:
		return brokers.Denied("%w; `ackscope doctor sqs` lists the rights that a run needs", serverError{sent})
	case "InvalidClientTokenId", "UnrecognizedClientException", "SignatureDoesNotMatch", "InvalidSignatureException",
		"ExpiredToken", "ExpiredTokenException", "InvalidSecurity":
		// The server's own message may repeat the request, with its session token.
		return brokers.Denied("the credentials were refused (%s); check AWS_PROFILE, or log in again", sent.ErrorCode())
	}
	if failure, isOfNetwork := errors.AsType[*url.Error](err); isOfNetwork {
		return failure
	}
	answer, answered := errors.AsType[*smithyhttp.ResponseError](err)
	isGarbled := errors.As(err, new(*smithy.DeserializationError)) || errorCode(err) == "UnknownError"
	switch {
	case answered && isGarbled:
		return fmt.Errorf("its answer, with the HTTP status %d, is not in the JSON protocol of SQS", answer.HTTPStatusCode())
	case wasSent:
		return serverError{sent}
	}
	return err
}
