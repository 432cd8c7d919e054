package clientfile

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
)

// store is a trust store or a key store. Its content says what form it has, and not its ssl.*.type: Java's
// default type is JKS, with which it reads PKCS12 too.
type store struct {
	setting  string // the file's name for the path
	path     string
	password adapter.Password
}

// What a store begins with.
var (
	jksStart   = []byte{0xfe, 0xed, 0xfe, 0xed}
	jceksStart = []byte{0xce, 0xce, 0xce, 0xce}
)

// findStore takes "ssl.truststore" or "ssl.keystore". The path is empty if the file names no such store.
func findStore(f *file, prefix string) store {
	// A key in a device, or in the system's own store, has no path. Its type is left unread, and so refused.
	if kind := strings.ToUpper(f.get(prefix + ".type")); strings.Contains(kind, "PKCS11") ||
		strings.HasPrefix(kind, "WINDOWS") || kind == "KEYCHAINSTORE" {
		f.find(prefix + ".type").isUsed = false
	}
	return store{
		setting:  f.nameOf(prefix + ".location"),
		path:     f.get(prefix + ".location"),
		password: adapter.Password{Setting: f.nameOf(prefix + ".password"), Text: f.get(prefix + ".password")},
	}
}

// certificates gives those that a trust store trusts.
func (s store) certificates() (adapter.PEM, error) {
	return s.asPEM(s.trustedInJKS, s.trustedInPKCS12)
}

// identity gives the key of a key store, with its certificates.
func (s store) identity(keyPassword adapter.Password) (adapter.PEM, error) {
	inJKS := func(data []byte) ([]pem.Block, error) { return s.identityInJKS(data, keyPassword) }
	return s.asPEM(inJKS, s.identityInPKCS12)
}

// storeReader takes what is wanted from a store of one form.
type storeReader func(data []byte) ([]pem.Block, error)

func (s store) asPEM(fromJKS, fromPKCS12 storeReader) (adapter.PEM, error) {
	data, err := adapter.ReadFile(s.path)
	if err != nil {
		return adapter.PEM{}, fmt.Errorf("%s: %w", s.setting, err)
	}
	var blocks []pem.Block
	switch {
	case bytes.HasPrefix(data, jksStart):
		blocks, err = fromJKS(data)
	case bytes.HasPrefix(data, jceksStart):
		err = s.unreadable("it is JCEKS")
	case bytes.Contains(data, []byte("-----BEGIN ")):
		return adapter.PEM{Setting: s.setting, Path: s.path}, nil
	default:
		blocks, err = fromPKCS12(data)
	}
	if err == nil && len(blocks) == 0 {
		err = brokers.Invalid("%s is an empty store", s.setting)
	}
	var text strings.Builder
	for _, block := range blocks {
		text.Write(pem.EncodeToMemory(&block))
	}
	return adapter.PEM{Setting: s.setting, Text: text.String()}, err
}

func (s store) unreadable(cause string) error {
	return brokers.Invalid("%s cannot be read as JKS, PKCS12 or PEM (%s); make a copy with "+
		"`keytool -importkeystore -srckeystore STORE -destkeystore COPY.p12 -deststoretype PKCS12`, and name that",
		s.setting, cause)
}

func certificateBlock(der []byte) pem.Block { return pem.Block{Type: "CERTIFICATE", Bytes: der} }
func keyBlock(der []byte) pem.Block         { return pem.Block{Type: "PRIVATE KEY", Bytes: der} }

// loadJKS needs no password, as in Java: that only proves the store unchanged.
func (s store) loadJKS(data []byte) (keystore.KeyStore, error) {
	loaded := keystore.New(keystore.WithOrderedAliases(), keystore.WithCaseExactAliases())
	err := loaded.Load(bytes.NewReader(data), []byte(s.password.Text))
	switch {
	case err == nil:
		return loaded, nil
	case !strings.Contains(err.Error(), "invalid digest"):
		return loaded, s.unreadable(err.Error())
	case s.password.Text != "":
		return loaded, s.password.Wrong(s.setting)
	}
	return loaded, nil
}

// trustedInJKS also gives the certificates of any key, since one store often serves as both.
func (s store) trustedInJKS(data []byte) (blocks []pem.Block, _ error) {
	loaded, err := s.loadJKS(data)
	for _, alias := range loaded.Aliases() {
		chain, _ := loaded.GetPrivateKeyEntryCertificateChain(alias) // empty for the other kind of entry
		if entry, err := loaded.GetTrustedCertificateEntry(alias); err == nil {
			chain = append(chain, entry.Certificate)
		}
		for _, certificate := range chain {
			blocks = append(blocks, certificateBlock(certificate.Content))
		}
	}
	return blocks, err
}

func (s store) identityInJKS(data []byte, keyPassword adapter.Password) ([]pem.Block, error) {
	loaded, err := s.loadJKS(data)
	if err != nil {
		return nil, err
	}
	var aliases []string
	for _, alias := range loaded.Aliases() {
		if loaded.IsPrivateKeyEntry(alias) {
			aliases = append(aliases, alias)
		}
	}
	if len(aliases) != 1 {
		return nil, brokers.Invalid("%s has %d keys, and ackscope needs a store with one; copy it out with "+
			"`keytool -importkeystore -srckeystore STORE -srcalias ALIAS -destkeystore COPY.p12`", s.setting, len(aliases))
	}
	entry, err := loaded.GetPrivateKeyEntry(aliases[0], []byte(cmp.Or(keyPassword.Text, s.password.Text)))
	if err != nil {
		return nil, keyPassword.Wrong("the key in " + s.setting)
	}
	blocks := []pem.Block{keyBlock(entry.PrivateKey)}
	for _, certificate := range entry.CertificateChain {
		blocks = append(blocks, certificateBlock(certificate.Content))
	}
	return blocks, nil
}

func (s store) trustedInPKCS12(data []byte) (blocks []pem.Block, _ error) {
	certificates, err := pkcs12.DecodeTrustStore(data, s.password.Text)
	if err != nil {
		// One store often serves as both, and then has a key.
		if withKey, keyErr := s.identityInPKCS12(data); keyErr == nil {
			return withKey[1:], nil
		}
		return nil, s.explainPKCS12(err)
	}
	for _, certificate := range certificates {
		blocks = append(blocks, certificateBlock(certificate.Raw))
	}
	return blocks, nil
}

// identityInPKCS12 gives the key first.
func (s store) identityInPKCS12(data []byte) ([]pem.Block, error) {
	key, first, others, err := pkcs12.DecodeChain(data, s.password.Text)
	if err != nil {
		return nil, s.explainPKCS12(err)
	}
	secret, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, s.unreadable(err.Error())
	}
	blocks := []pem.Block{keyBlock(secret)}
	for _, certificate := range slices.Insert(others, 0, first) {
		place := len(blocks)
		if isCertificateOf(key, certificate) {
			place = 1 // TLS needs it ahead of the others, and a store has them in any order
		}
		blocks = slices.Insert(blocks, place, certificateBlock(certificate.Raw))
	}
	return blocks, nil
}

func isCertificateOf(key crypto.PrivateKey, certificate *x509.Certificate) bool {
	signer, signs := key.(crypto.Signer)
	if !signs {
		return false
	}
	public, err := x509.MarshalPKIXPublicKey(signer.Public())
	return err == nil && bytes.Equal(public, certificate.RawSubjectPublicKeyInfo)
}

func (s store) explainPKCS12(err error) error {
	if errors.Is(err, pkcs12.ErrIncorrectPassword) {
		return s.password.Wrong(s.setting)
	}
	// What follows the first clause may be a dump of the parser's state.
	cause, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "pkcs12: "), ":")
	return s.unreadable(cause)
}
