// Package standin is a model of SQS that speaks its JSON protocol on loopback. It is for teaching, and is no evidence.
//
// It follows the rules that AWS documents, and has only the actions that the adapter uses. Where AWS allows several
// outcomes, a comment says which one it takes. docs/stand-ins.md lists where ElasticMQ differs.
package standin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"
)

// largestRequest is a whole batch of the largest size, with room for its JSON.
const largestRequest = 8 << 20

// Server is a stand-in that is listening.
type Server struct {
	address string
	http    *http.Server
	served  chan struct{}

	// mu guards all queues, since a receive can move a message from one to another.
	mu     sync.Mutex
	queues map[string]*queue // by name
}

// Start listens on a free loopback port.
func Start() (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{address: "http://" + listener.Addr().String(), served: make(chan struct{}), queues: map[string]*queue{}}
	s.http = &http.Server{Handler: s, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	go func() {
		defer close(s.served)
		_ = s.http.Serve(listener) // it ends with Close
	}()
	return s, nil
}

// Address is the endpoint's URL.
func (s *Server) Address() string { return s.address }

// Close stops the server, and ends its connections.
func (s *Server) Close() error {
	err := s.http.Close()
	<-s.served
	return err
}

// ServeHTTP answers one request. The header X-Amz-Target names its action.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/x-amz-json-1.0")
	r.Body = http.MaxBytesReader(w, r.Body, largestRequest)
	switch action := strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "AmazonSQS."); action {
	case "CreateQueue":
		serve(w, r, s.createQueue)
	case "GetQueueUrl":
		serve(w, r, s.getQueueURL)
	case "GetQueueAttributes":
		serve(w, r, s.getQueueAttributes)
	case "ListQueues":
		serve(w, r, s.listQueues)
	case "DeleteQueue":
		serve(w, r, s.deleteQueue)
	case "SendMessageBatch":
		serve(w, r, s.sendMessageBatch)
	case "ReceiveMessage":
		serve(w, r, s.receiveMessage)
	case "DeleteMessage":
		serve(w, r, s.deleteMessage)
	case "ChangeMessageVisibility":
		serve(w, r, s.changeMessageVisibility)
	default:
		writeError(w, refuse("UnsupportedOperation", "the stand-in has no action %q", action))
	}
}

// serve decodes a request, carries out its action, and encodes the result.
func serve[In, Out any](w http.ResponseWriter, r *http.Request, action func(context.Context, In) (Out, error)) {
	var input In
	body, err := io.ReadAll(r.Body) // only at its end does the server notice a client that hangs up
	if err == nil {
		err = json.Unmarshal(body, &input)
	}
	if err != nil {
		writeError(w, refuse(invalidParameter, "the request is not the JSON of its action: %v", err))
		return
	}
	output, err := action(r.Context(), input)
	if err != nil {
		writeError(w, err)
		return
	}
	_ = json.NewEncoder(w).Encode(output) // the client has gone
}

// The codes of errors that several actions give.
const (
	invalidParameter = "InvalidParameterValue"
	invalidAttribute = "InvalidAttributeValue"
)

// apiError is an error as the protocol carries it.
type apiError struct {
	Type    string `json:"__type"`
	Message string `json:"message"`
}

func (e apiError) Error() string { return e.Type + ": " + e.Message }

func refuse(code, format string, args ...any) apiError {
	return apiError{Type: code, Message: fmt.Sprintf(format, args...)}
}

func writeError(w http.ResponseWriter, err error) {
	sent, isRefusal := errors.AsType[apiError](err)
	if !isRefusal {
		return // the client has hung up
	}
	sent.Type = "com.amazonaws.sqs#" + sent.Type
	w.WriteHeader(http.StatusBadRequest)
	_ = json.NewEncoder(w).Encode(sent)
}
