//go:build lab

package e2e

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

// tokenServer gives alice a signed token for her client credentials, over TLS from the private authority.
// The token's audience is the scope that she has asked for.
type tokenServer struct {
	url string
	// keys is the path of the file with which a broker checks its tokens.
	keys string
}

func startTokenServer(t *testing.T, c certificates) tokenServer {
	encode := base64.RawURLEncoding.EncodeToString
	key := must(rsa.GenerateKey(rand.Reader, 2048))
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		id, secret, _ := r.BasicAuth()
		if id != "alice" || secret != password || r.PostFormValue("grant_type") != "client_credentials" {
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"error": "invalid_client", "error_description": %q}`, "not the secret: "+secret)
			return
		}
		now := time.Now().Unix()
		claims := fmt.Appendf(nil, `{"sub": "alice", "iss": "tests", "aud": %q, "iat": %d, "exp": %d}`,
			r.PostFormValue("scope"), now, now+600)
		content := encode([]byte(`{"alg": "RS256", "kid": "1"}`)) + "." + encode(claims)
		hash := sha256.Sum256([]byte(content))
		signature := must(rsa.SignPKCS1v15(nil, key, crypto.SHA256, hash[:]))
		fmt.Fprintf(w, `{"access_token": "%s.%s", "token_type": "Bearer", "expires_in": 600}`, content, encode(signature))
	}))
	server.TLS = &tls.Config{
		Certificates: []tls.Certificate{must(tls.LoadX509KeyPair(c.server.certificate, c.server.key))},
	}
	server.StartTLS()
	t.Cleanup(server.Close)

	keys := fmt.Sprintf(`{"keys": [{"kty": "RSA", "kid": "1", "e": "AQAB", "n": %q}]}`, encode(key.N.Bytes()))
	return tokenServer{url: server.URL + "/token", keys: writeFile(t, "keys.json", keys)}
}

// brokerConfig makes the listener LOGIN take this server's tokens, if their audience is kafka.
func (s tokenServer) brokerConfig() []string {
	const prefix, module = "listener.name.login.oauthbearer.", "org.apache.kafka.common.security.oauthbearer."
	return []string{
		prefix + "sasl.jaas.config=" + module + "OAuthBearerLoginModule required;",
		prefix + "sasl.server.callback.handler.class=" + module + "OAuthBearerValidatorCallbackHandler",
		"sasl.oauthbearer.jwks.endpoint.url=file:" + s.keys,
		"sasl.oauthbearer.expected.audience=kafka",
		"sasl.oauthbearer.expected.issuer=tests",
		"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=file:" + s.keys,
	}
}
