package kafka

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	signer "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ackscope/brokers"
)

// startMSK starts a mock on loopback that lets in one identity. It signs each login again with
// the AWS SDK, which shares no code with the client's signer.
func startMSK(t *testing.T, identity aws.Credentials) (address string) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	cluster.ControlKey(kmsg.SASLHandshake.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		answer := request.ResponseKind().(*kmsg.SASLHandshakeResponse)
		if request.(*kmsg.SASLHandshakeRequest).Mechanism != "AWS_MSK_IAM" {
			answer.ErrorCode = kerr.UnsupportedSaslMechanism.Code
		}
		return answer, nil, true
	})
	cluster.ControlKey(kmsg.SASLAuthenticate.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		answer := request.ResponseKind().(*kmsg.SASLAuthenticateResponse)
		answer.SASLAuthBytes = []byte(`{"version": "2020_10_22"}`)
		if !isSignedBy(identity, request.(*kmsg.SASLAuthenticateRequest).SASLAuthBytes) {
			answer.ErrorCode = kerr.SaslAuthenticationFailed.Code
		}
		return answer, nil, true
	})
	return cluster.ListenAddrs()[0]
}

func isSignedBy(identity aws.Credentials, payload []byte) bool {
	var login struct {
		Host      string `json:"host"`
		Date      string `json:"x-amz-date"`
		Expires   string `json:"x-amz-expires"`
		Signature string `json:"x-amz-signature"`
	}
	if json.Unmarshal(payload, &login) != nil {
		return false
	}
	at, _ := time.Parse("20060102T150405Z", login.Date)
	query := url.Values{"Action": {"kafka-cluster:Connect"}, "X-Amz-Expires": {login.Expires}}
	request := &http.Request{
		Method: http.MethodGet, Header: http.Header{},
		URL: &url.URL{Scheme: "kafka", Host: login.Host, Path: "/", RawQuery: query.Encode()},
	}
	const hashOfNothing = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
	signed, _, err := signer.NewSigner().PresignHTTP(
		context.Background(), identity, request, hashOfNothing, "kafka-cluster", "eu-west-1", at)
	return err == nil && login.Signature != "" && strings.HasSuffix(signed, "X-Amz-Signature="+login.Signature)
}

func writeTemporary(t *testing.T, lines ...string) (path string) {
	path = filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestIAMSignsWithTheCredentialsOfTheSDK(t *testing.T) {
	identity := aws.Credentials{AccessKeyID: "DUMMY", SecretAccessKey: "Hunter2", SessionToken: "a+b/c="}
	address := startMSK(t, identity)
	sts := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>%s</AccessKeyId>"+
			"<SecretAccessKey>%s</SecretAccessKey><SessionToken>%s</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration>"+
			"</Credentials></AssumeRoleResult></AssumeRoleResponse>",
			identity.AccessKeyID, identity.SecretAccessKey, identity.SessionToken)
	}))
	defer sts.Close()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_ENDPOINT_URL_STS", sts.URL) // the SDK's chain of credentials passes over AWS_ENDPOINT_URL
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	t.Setenv("AWS_CONFIG_FILE", writeTemporary(t,
		"[profile other]", "aws_access_key_id=OTHER", "aws_secret_access_key=Hunter2-too",
		"[profile role]", "source_profile=other", "role_arn=arn:aws:iam::000000000000:role/kafka"))

	// Each step follows the advice of the one before.
	expect := func(option, want string) {
		t.Helper()
		d, err := dial(t.Context(), brokers.Endpoint{Address: address, Profile: writeTemporary(t,
			"security.protocol=SASL_PLAINTEXT", "sasl.mechanism=AWS_MSK_IAM",
			"sasl.jaas.config=software.amazon.msk.auth.iam.IAMLoginModule required "+option+";",
			"sasl.client.callback.handler.class=software.amazon.msk.auth.iam.IAMClientCallbackHandler")})
		got := "logged in"
		if err == nil {
			d.client.Close()
		} else {
			got = err.Error()
		}
		if !strings.Contains(got, want) || strings.Contains(got, "Hunter2") {
			t.Errorf("with %q: %s; want %q", option, got, want)
		}
	}
	expect("", "set AWS_PROFILE")
	t.Setenv("AWS_PROFILE", "other")
	expect("", "set AWS_REGION")
	t.Setenv("AWS_REGION", "eu-west-1")
	expect("", "refused the login")
	expect(`awsRoleArn="arn:aws:iam::000000000000:role/kafka"`, "name a profile that has it as role_arn")
	expect(`awsProfileName="role"`, "logged in")

	t.Setenv("AWS_PROFILE", "")
	t.Setenv("AWS_ACCESS_KEY_ID", identity.AccessKeyID)
	t.Setenv("AWS_SECRET_ACCESS_KEY", identity.SecretAccessKey)
	t.Setenv("AWS_SESSION_TOKEN", identity.SessionToken)
	expect("", "logged in")
}
