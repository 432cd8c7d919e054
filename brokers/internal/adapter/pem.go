package adapter

import (
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/youmark/pkcs8"

	"ackscope/brokers"
)

// PEM is certificates or a key, in a file, in the files of a folder, or given outright. The zero value is none.
type PEM struct {
	// Setting is the name under which the user gave it.
	Setting    string
	Path, Text string
	// Password opens an encrypted key. It has no Setting where the user has no way to give one.
	Password Password
}

// Password is that of a key or a store, with the name of the setting that gives it.
type Password struct{ Setting, Text string }

// Wrong is the error for a password that has not opened what it is for.
func (p Password) Wrong(what string) error {
	if p.Text == "" {
		return brokers.Invalid("%s needs a password; give it as %s", what, p.Setting)
	}
	return brokers.Invalid("%s does not open %s; check it", p.Setting, what)
}

// IsSet is false if the user has given none.
func (p PEM) IsSet() bool { return p.Path != "" || p.Text != "" }

var (
	pemBlock = regexp.MustCompile(`(?s)\s*(-----BEGIN [A-Z ]+-----)\s*(.*?)\s*(-----END [A-Z ]+-----)`)
	// pemHeader matches the headers of a key that OpenSSL has encrypted in its older form.
	pemHeader = regexp.MustCompile(`(Proc-Type: 4,ENCRYPTED)\s*(DEK-Info: [\w-]+,(?:[0-9A-F]{16}){1,2})\s*`)
)

func (p PEM) read() ([]byte, error) {
	if p.Text != "" {
		// A properties file puts the whole block on one line.
		text := pemBlock.ReplaceAllString(p.Text, "$1\n$2\n$3\n")
		return []byte(pemHeader.ReplaceAllString(text, "$1\n$2\n\n")), nil
	}
	if entries, err := os.ReadDir(p.Path); err == nil {
		return readFolder(p.Path, entries), nil
	}
	data, err := ReadFile(p.Path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.Setting, err)
	}
	return data, nil
}

// content matches what is found in a key or a login file, and not in its path.
var content = regexp.MustCompile(`\n|-----BEGIN|^base64:|(password|secret)\s*=`)

// LooksLikeContent is true of a supposed path that must not be shown, since it may be the secret itself.
func LooksLikeContent(path string) bool {
	const longerThanAPath = 400
	return len(path) >= longerThanAPath || content.MatchString(path)
}

// ReadFile reads a file that the user has named, and that may hold a secret.
func ReadFile(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	switch {
	case err == nil:
		return data, nil
	case LooksLikeContent(path):
		return nil, brokers.Invalid("it must be the path of a file, and looks like the content; save that in a file")
	}
	return nil, brokers.Invalid("%w", err)
}

// readFolder joins a folder's files. Like OpenSSL it passes over the rest, such as a folder or a dead link.
func readFolder(folder string, entries []os.DirEntry) (joined []byte) {
	for _, entry := range entries {
		if data, err := os.ReadFile(filepath.Join(folder, entry.Name())); err == nil {
			joined = append(joined, data...)
			joined = append(joined, '\n')
		}
	}
	return joined
}

// readKey is read, and decrypts the key if it is encrypted.
func (p PEM) readKey() ([]byte, error) {
	data, err := p.read()
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "ENCRYPTED PRIVATE KEY" || block.Headers["DEK-Info"] != "" {
			return p.decrypt(block)
		}
	}
	return data, err
}

func (p PEM) decrypt(block *pem.Block) ([]byte, error) {
	const plainCopy = "make a plain copy with `openssl pkey -in KEY -out PLAIN.key`, and name that"
	what := "the key in " + p.Setting
	password := []byte(p.Password.Text)
	switch {
	case p.Password.Setting == "":
		return nil, brokers.Invalid("%s is encrypted; %s", what, plainCopy)
	case p.Password.Text == "":
		return nil, p.Password.Wrong(what)
	case block.Headers["DEK-Info"] != "":
		plain, err := x509.DecryptPEMBlock(block, password) //nolint:staticcheck // The form is weak, and users have it.
		if err != nil {
			return nil, p.Password.Wrong(what)
		}
		return pem.EncodeToMemory(&pem.Block{Type: block.Type, Bytes: plain}), nil
	}
	key, err := decryptPKCS8(block.Bytes, password)
	if err != nil && strings.Contains(err.Error(), "incorrect password") {
		return nil, p.Password.Wrong(what)
	}
	if err != nil {
		return nil, brokers.Invalid("%s is damaged, or encrypted in a way that ackscope cannot read; %s", what, plainCopy)
	}
	plain, err := x509.MarshalPKCS8PrivateKey(key)
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: plain}), err
}

// decryptPKCS8 gives an error where the library panics, as it does if the ciphertext has the wrong length.
func decryptPKCS8(der, password []byte) (key crypto.PrivateKey, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("the key is damaged")
		}
	}()
	return pkcs8.ParsePKCS8PrivateKey(der, password)
}
