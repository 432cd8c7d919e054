package sqs

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"ackscope/brokers"
	"ackscope/runs"
)

// withDummyAccount gives the SDK's chain dummy credentials, and leads a region's requests to the endpoint.
func withDummyAccount(t *testing.T, endpoint string) {
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "USERSKEY", "AWS_SECRET_ACCESS_KEY": "users-secret", "AWS_SESSION_TOKEN": "users-token",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_PROFILE": "",
		"AWS_WEB_IDENTITY_TOKEN_FILE": "", "AWS_CONTAINER_CREDENTIALS_FULL_URI": "",
		"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI": "", "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "false",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_ENDPOINT_URL": endpoint, "AWS_ENDPOINT_URL_SQS": endpoint,
	} {
		t.Setenv(name, value)
	}
}

// answering starts a server on loopback, and leads the dummy account there.
func answering(t *testing.T, handler http.HandlerFunc) (endpoint string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	withDummyAccount(t, server.URL)
	return server.URL
}

func sendError(w http.ResponseWriter, code, message string) {
	w.WriteHeader(http.StatusBadRequest)
	fmt.Fprintf(w, `{"__type": "com.amazonaws.sqs#%s", "message": %q}`, code, message)
}

func dialRemote(t *testing.T, address string) (*client, error) {
	c, err := dial(t.Context(), brokers.Endpoint{Address: address, Source: runs.Remote})
	if err == nil {
		t.Cleanup(c.close)
	}
	return c, err
}

func TestTheUsersCredentialsAreUsedOnlyIfAWSIsNamed(t *testing.T) {
	var signature atomic.Value
	endpoint := answering(t, func(w http.ResponseWriter, r *http.Request) {
		signature.Store(r.Header.Get("Authorization") + r.Header.Get("X-Amz-Security-Token"))
		sendError(w, "QueueDoesNotExist", "")
	})
	for address, wantsUsers := range map[string]bool{endpoint: false, "eu-west-1": true} {
		c, err := dialRemote(t, address)
		if err != nil {
			t.Fatal(err)
		}
		sent := signature.Load().(string)
		if strings.Contains(sent, "USERSKEY") != wantsUsers || strings.Contains(sent, "users-token") != wantsUsers {
			t.Errorf("%s is sent %s", address, sent)
		}
		// The region too has led to loopback, which is not AWS.
		if c.Broker().Product != unknownImitation {
			t.Errorf("%s is labelled %s", address, c.Broker())
		}
	}
}

func TestARegionWithNoCredentialsSaysWhereTheyGo(t *testing.T) {
	answering(t, func(http.ResponseWriter, *http.Request) { t.Error("it made a request") })
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
	if _, err := dialRemote(
		t,
		"eu-west-1",
	); !errors.Is(err, brokers.ErrDenied) ||
		!strings.Contains(err.Error(), "AWS_PROFILE") {
		t.Errorf("it gives %v", err)
	}
}

func TestARefusedLoginDoesNotRepeatTheToken(t *testing.T) {
	answering(t, func(w http.ResponseWriter, r *http.Request) {
		sendError(w, "InvalidSignatureException", "expected x-amz-security-token:"+r.Header.Get("X-Amz-Security-Token"))
	})
	if _, err := dialRemote(
		t,
		"eu-west-1",
	); !errors.Is(err, brokers.ErrDenied) ||
		strings.Contains(err.Error(), "users-token") {
		t.Errorf("it gives %v", err)
	}
}

func TestAMissingRightShowsAtTheRequestThatNeedsIt(t *testing.T) {
	answering(t, func(w http.ResponseWriter, _ *http.Request) {
		sendError(w, "AccessDeniedException", "not authorized to perform: sqs:createqueue")
	})
	c, err := dialRemote(t, "eu-west-1")
	if err != nil {
		t.Fatal(err)
	}
	err = (&queue{client: c}).Create(t.Context(), brokers.Spec{Name: "ackscope-1"})
	if !errors.Is(err, brokers.ErrDenied) || !strings.Contains(err.Error(), "sqs:createqueue; `ackscope doctor sqs`") {
		t.Errorf("it gives %v", err)
	}
}

func TestOnlyAThrottledRequestIsSentAgain(t *testing.T) {
	for code, wantRequests := range map[string]int64{"ThrottlingException": 2, "RequestTimeout": 1} {
		var requests atomic.Int64
		endpoint := answering(t, func(w http.ResponseWriter, _ *http.Request) {
			if requests.Add(1) == 1 {
				sendError(w, code, "")
			} else {
				sendError(w, "QueueDoesNotExist", "")
			}
		})
		if _, err := dialRemote(t, endpoint); requests.Load() != wantRequests {
			t.Errorf("after %s it made %d requests, and gives %v", code, requests.Load(), err)
		}
	}
}

func TestAWebServerIsNoSQS(t *testing.T) {
	if _, err := dialRemote(t, answering(t, http.NotFound)); err == nil || !strings.Contains(err.Error(), "status 404") {
		t.Errorf("it gives %v", err)
	}
}

func TestARunDeletesItsQueueDespiteAServerErrorAndWithNoRightToAskForItsURL(t *testing.T) {
	var deletes atomic.Int64
	c, err := dialRemote(t, answering(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Amz-Target") != "AmazonSQS.DeleteQueue" {
			sendError(w, "QueueDoesNotExist", "or you do not have access to it")
		} else if deletes.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	must(t, err)
	q := &queue{client: c, created: queueNames{main: "run"}.resources(), urls: map[string]string{"run": "its-url"}}
	if err := q.Close(t.Context()); err != nil || deletes.Load() != 2 {
		t.Errorf("it sent %d deletes, and gives %v", deletes.Load(), err)
	}
}
