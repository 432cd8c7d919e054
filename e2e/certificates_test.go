package e2e

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"testing"
	"time"
)

// identity names the files of a certificate, of its key, and of both in one.
type identity struct{ certificate, key, both string }

// certificates are a private authority, a server on loopback and the client alice.
type certificates struct {
	authority      string
	server, client identity
}

func newCertificates(t *testing.T) certificates {
	t.Helper()
	var parent *x509.Certificate
	var signer *ecdsa.PrivateKey
	issue := func(name string) identity {
		key, keyErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		template := &x509.Certificate{
			Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
			KeyUsage: x509.KeyUsageDigitalSignature, BasicConstraintsValid: true, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		}
		if parent == nil {
			template.IsCA, template.KeyUsage, parent, signer = true, x509.KeyUsageCertSign, template, key
		}
		signed, signErr := x509.CreateCertificate(rand.Reader, template, parent, &key.PublicKey, signer)
		secret, err := x509.MarshalPKCS8PrivateKey(key)
		if err := cmp.Or(keyErr, signErr, err); err != nil {
			t.Fatal(err)
		}
		public, private := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret}))
		return identity{writeFile(t, name+".pem", public), writeFile(t, name+".key", private), writeFile(t, name+"-both.pem", private, public)}
	}
	return certificates{issue("authority").certificate, issue("server"), issue("alice")}
}
