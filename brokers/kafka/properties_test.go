package kafka

import (
	"strings"
	"testing"
)

func TestBothDialectsGiveThePasswordAsItWasMeant(t *testing.T) {
	for text, want := range map[string]string{
		"sasl.username=me\nsasl.password=a\\b ${c}=#\n":                                         `a\b ${c}=#`,
		"\ufeffsasl.password = a b \r\n":                                                        "a b",
		`sasl.jaas.config=x.PlainLoginModule required username='me' password="a b;\\"c\\\\";`:   `a b;"c\`,
		"sasl.jaas.config: x.ScramLoginModule required \\\r\n  password=bare \\\n username=me;": "bare",
	} {
		file, err := parseClientFile([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if _, got := jaasLogin(file.get("sasl.jaas.config")); got+file.get("sasl.password") != want {
			t.Errorf("%q gives %q, want %q", text, got+file.get("sasl.password"), want)
		}
	}
}

func FuzzClientFileKeepsItsPassword(f *testing.F) {
	f.Add("security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.username=me\nsasl.password=", "\nacks=all")
	f.Add("security.protocol=SASL_PLAINTEXT\nsasl.jaas.config=x required password=\"\\u", "\";")
	f.Fuzz(func(t *testing.T, before, after string) {
		const secret = "Hunter2"
		if strings.Contains(before+after, "location") {
			return // a path is no secret, and a test reads no stray files
		}
		var a access
		file, err := parseClientFile([]byte(before + secret + after))
		if err == nil {
			err = a.read(file)
		}
		if strings.Contains(a.ignored, secret) || err != nil && strings.Contains(err.Error(), secret) {
			t.Errorf("it says %q and %v", a.ignored, err)
		}
	})
}
