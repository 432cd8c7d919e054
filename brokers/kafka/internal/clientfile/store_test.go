package clientfile

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"
)

// The real-broker tests have the stores and keys that keytool and openssl make. These are the odd ones.

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func selfSigned() (*ecdsa.PrivateKey, *x509.Certificate) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := new(x509.Certificate)
	return key, must(
		x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))),
	)
}

// connectWithKeyStore gives the store the password "password".
func connectWithKeyStore(t *testing.T, store []byte) (Connection, error) {
	path := filepath.Join(t.TempDir(), "store")
	if err := os.WriteFile(path, store, 0o600); err != nil {
		t.Fatal(err)
	}
	return connect("security.protocol=SSL", "ssl.keystore.location="+filepath.ToSlash(path),
		"ssl.keystore.password=password", "ssl.key.password=password")
}

func TestAKeyStoreMayHaveAnotherCertificateFirst(t *testing.T) {
	key, own := selfSigned()
	_, other := selfSigned()
	c, err := connectWithKeyStore(t, must(pkcs12.Modern.Encode(key, other, []*x509.Certificate{own}, "password")))
	if err != nil || !c.TLS.Certificates[0].Leaf.Equal(own) {
		t.Errorf("it gives %v", err)
	}
}

func TestADamagedKeyIsRefused(t *testing.T) {
	key, own := selfSigned()
	encrypted := must(pkcs8.MarshalPrivateKey(key, []byte("password"), nil))
	// A P-256 key takes 144 bytes of ciphertext, which come last and after their length. One byte is cut off.
	encrypted[len(encrypted)-145]--
	store := pem.EncodeToMemory(new(certificateBlock(own.Raw)))
	store = append(store, pem.EncodeToMemory(&pem.Block{Type: "ENCRYPTED PRIVATE KEY", Bytes: encrypted})...)
	_, err := connectWithKeyStore(t, store)
	requireRefusal(t, err, "is damaged")
}

func TestAStoreThatIsCutShortIsRefused(t *testing.T) {
	key, own := selfSigned()
	whole := must(pkcs12.Modern.Encode(key, own, nil, "password"))
	halfAnEntry := slices.Concat(jksStart, []byte{0, 0, 0, 2, 0, 0, 0, 1, 0})
	for _, store := range [][]byte{nil, whole[:len(whole)/2], jksStart, halfAnEntry} {
		_, err := connectWithKeyStore(t, store)
		requireRefusal(t, err, "ssl.keystore.location cannot be read as JKS, PKCS12 or PEM")
	}
}
