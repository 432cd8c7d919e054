package clientfile

import (
	"cmp"
	"crypto/tls"
	"errors"
	"regexp"
	"strings"
	"testing"

	"ackscope/brokers"
)

func parsed(t *testing.T, lines ...string) *file {
	t.Helper()
	f, err := parse([]byte(strings.Join(lines, "\n")), "/app/resources/application.properties")
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// connect reads a file with those lines, for a user who has given the broker's address.
func connect(lines ...string) (Connection, error) {
	f, err := parse([]byte(strings.Join(lines, "\n")), "client.properties")
	if err != nil {
		return Connection{}, err
	}
	return f.connection("broker:9092")
}

func TestEachFormGivesThePasswordAsItWasMeant(t *testing.T) {
	t.Setenv("KAFKA_PASSWORD", "a${b}")
	const spring = "spring.kafka.properties.sasl.jaas.config="
	for _, c := range []struct {
		name, text, want string
	}{{
		name: "kcat takes a backslash as it is",
		text: "sasl.username=me\nsasl.password=a\\b ${c}=#\n",
		want: `a\b ${c}=#`,
	}, {
		name: "kcat joins no lines",
		text: "sasl.password=a\\\nsasl.username=me\n",
		want: `a\`,
	}, {
		name: "a file from Windows",
		text: "\ufeffsasl.password = a b \r\n",
		want: "a b",
	}, {
		name: "JAAS with quotes and escapes",
		text: `sasl.jaas.config=x.PlainLoginModule required username='me' password="a b;\\"c\\\\";`,
		want: `a b;"c\`,
	}, {
		name: "the last of two JAAS options counts",
		text: "sasl.jaas.config=x required password=old password=new;",
		want: "new",
	}, {
		name: "JAAS over several lines",
		text: "sasl.jaas.config: x.ScramLoginModule required \\\r\n  password=bare \\\n username=me;",
		want: "bare",
	}, {
		name: "JAAS over several lines, beside a key of kcat",
		text: "sasl.jaas.config=x required \\\n username=me \\\n password=\"a\\\\\\\\b\";\nssl.ca.location=C:\\ca.pem",
		want: `a\b`,
	}, {
		name: "a key of kcat leaves Java's lines as they are",
		text: "bootstrap.servers=a:1,\\\n sasl.x=b\nssl.ca.location=a\nsasl.jaas.config=x required password=\\u0061;",
		want: "a",
	}, {
		name: "Spring takes a variable as it is",
		text: spring + `x required password="${kafka.password:other}";`,
		want: "a${b}",
	}, {
		name: "Spring takes a key of the file, and a default",
		text: "app.secret=${ABSENT:${ALSO_ABSENT:b}}\n" + spring + `x required password="a${app.secret}${ABSENT:}";`,
		want: "ab",
	}} {
		t.Run(c.name, func(t *testing.T) {
			f := parsed(t, c.text)
			if got := cmp.Or(f.jaas().get("password"), f.get("sasl.password")); got != c.want || f.badValue != nil {
				t.Errorf("%q gives %q, %v; want %q", c.text, got, f.badValue, c.want)
			}
		})
	}
}

func TestSpringsKeysAreKafkas(t *testing.T) {
	for _, c := range []struct{ text, key, want string }{
		{"spring.kafka.bootstrap-servers=a:1", "bootstrap.servers", "a:1"},
		{"spring.kafka.bootstrapServers=a:1", "bootstrap.servers", "a:1"},
		{"spring.kafka.producer.bootstrap_servers=a:1", "bootstrap.servers", "a:1"},
		{"spring.kafka.security.protocol=SSL", "security.protocol", "SSL"},
		{"spring.kafka.properties[security.protocol]=SSL", "security.protocol", "SSL"},
		{"spring.kafka.security.protocol=A\nspring.kafka.properties.security.protocol=B", "security.protocol", "B"},
		{"spring.kafka.properties.security.protocol=A\nspring.kafka.consumer.security.protocol=B", "security.protocol", "B"},
		{"spring.kafka.admin.security.protocol=${ABSENT}\nsecurity.protocol=B", "security.protocol", "B"},
		{"spring.kafka.ssl.trust-store-location=classpath:/t.jks", "ssl.truststore.location", "/app/resources/t.jks"},
		{"spring.kafka.ssl.key-store-location=file:///etc/k.p12", "ssl.keystore.location", "/etc/k.p12"},
	} {
		f := parsed(t, c.text)
		if got := f.get(c.key); got != c.want || f.badValue != nil || f.ignored() != "" {
			t.Errorf("%q gives %q, %v, and leaves out %q; want %q", c.text, got, f.badValue, f.ignored(), c.want)
		}
	}
}

const (
	plainLogin = "security.protocol=SASL_SSL\nsasl.mechanism=PLAIN\nsasl.username=me\nsasl.password=Hunter2\n"
	oauthLogin = "security.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER\n"
	oauthURL   = "sasl.oauthbearer.token.endpoint.url=https://127.0.0.1:1/token\n"
	oauthJAAS  = "sasl.jaas.config=x required clientId=me clientSecret=Hunter2"
	iamLogin   = "security.protocol=SASL_SSL\nsasl.mechanism=AWS_MSK_IAM\n"
	springTLS  = "spring.kafka.security.protocol=SSL\n"
)

// Each file is refused with that advice, and is taken once the advice has been followed.
func TestARefusalsAdviceWorks(t *testing.T) {
	for _, c := range []struct{ common, fault, advice, mended string }{
		{plainLogin, "ssl.cipher.suites=A", "ssl.cipher.suites would change .* leave it out", ""},
		{plainLogin, "ssl.crl.location=a", "ssl.crl.location would change", ""},
		{plainLogin, "ssl.keystore.type=PKCS11", "ssl.keystore.type would change", ""},
		{plainLogin, "security.providers=a.B", "security.providers would change", ""},
		{plainLogin, "sasl.login.callback.handler.class=a.B", "handler.class would change", ""},
		{plainLogin, "ssl.protocol=TLSv1.1", "allow neither .* leave both out", ""},
		{springTLS, "spring.kafka.ssl.bundle=a", "spring.kafka.ssl.bundle would change", ""},
		{springTLS, "spring.kafka.consumer.properties.ssl.engine.factory.class=a.B", "consumer.*class would change", ""},
		{springTLS, "spring.kafka.producer.security.protocol=PLAINTEXT", "differ.* keep one", ""},
		{springTLS, "#---\nspring.config.activate.on-profile=test", "several profiles", ""},
		{
			"", "spring.kafka.security.protocol=${ABSENT}", "needs the variable ABSENT",
			"spring.kafka.security.protocol=${ABSENT:SSL}",
		},
		{"", "a=${a}\nspring.kafka.security.protocol=${a}", "refer to each other", springTLS},
		{"", "security.protocol=TLS", "must be PLAINTEXT, SSL", "security.protocol=SSL"},
		{"", "spring:\n  kafka:\n    security:\n      protocol: SASL_SSL", "Kafka's own keys", plainLogin},
		{"", `{"security.protocol": "SASL_SSL", "sasl.password": "Hunter2"}`, "Kafka's own keys", plainLogin},
		{"", "security:\n  protocol: SASL_SSL\nssl:\n  protocol: TLSv1.2", "line 2 asks", plainLogin},
		{"", "security:\n  protocol: ${PROTOCOL}", "line 2 asks", plainLogin},
		{plainLogin, "ssl.certificate.pem=a\nssl.key.location=-----BEGIN Hunter2", "ssl.key.location: .* save that", ""},
		{springTLS, "spring.kafka.ssl.key-store-location=base64:Hunter2", "save that in a file", ""},
		{springTLS, "ssl.cipher.suites=A", "ssl.cipher.suites would change", "spring.config.activate.on-profile=a"},
		{"", "export KAFKA_SECURITY_PROTOCOL=ssl", "Kafka's own keys", "security.protocol=ssl"},
		{"", "spring.cloud.stream.kafka.binder.configuration.security.protocol=SSL", "line 1 asks", springTLS},
		{plainLogin + "config.providers=env\n", "sasl.password=${env:P}", "write the value itself", "sasl.password=a"},
		{plainLogin, "sasl.mechanism=GSSAPI", "must be PLAIN.*no Kerberos", ""},
		{plainLogin, "sasl.password=", "needs sasl.username and sasl.password", ""},
		{oauthLogin + oauthJAAS + "\n", "", "needs sasl.oauthbearer.token.endpoint.url", oauthURL},
		{oauthLogin + oauthURL, "", "needs .* clientId=", oauthJAAS},
		{
			oauthLogin + oauthURL, "", "needs sasl.oauthbearer.client.id",
			"sasl.oauthbearer.client.id=a\nsasl.oauthbearer.client.secret=b",
		},
		{oauthLogin + oauthURL + oauthJAAS, " audience=a", "for OAUTHBEARER it takes", " scope=a extension_b=c"},
		{
			oauthLogin + oauthURL + oauthJAAS, "\nsasl.oauthbearer.method=default", "method=oidc",
			"\nsasl.oauthbearer.method=oidc",
		},
		{oauthLogin + oauthURL + oauthJAAS, "\nsasl.oauthbearer.assertion.file=a", "assertion.file would change", ""},
		{
			oauthLogin + oauthURL + oauthJAAS, "\n" + loginHandlerKey + "=a.B", "names Java code",
			"\n" + loginHandlerKey + "=a.OAuthBearerLoginCallbackHandler",
		},
		{"", oauthLogin + loginHandlerKey + "=software.amazon.msk.auth.iam.A", "set sasl.mechanism=AWS_MSK_IAM", iamLogin},
		{iamLogin + "sasl.jaas.config=x required ", "awsRoleArn=a", "name a profile", "awsProfileName=a"},
	} {
		_, err := connect(c.common + c.fault)
		requireRefusal(t, err, c.advice)
		if mended, err := connect(c.common + c.mended); err != nil || mended.TLS == nil {
			t.Errorf("%q gives %+v, %v", c.common+c.mended, mended, err)
		}
	}
}

func requireRefusal(t *testing.T, err error, pattern string) {
	t.Helper()
	if !errors.Is(err, brokers.ErrInvalid) || !regexp.MustCompile(pattern).MatchString(err.Error()) ||
		strings.Contains(err.Error(), "Hunter2") {
		t.Errorf("it gives %v, want %q", err, pattern)
	}
}

func TestASettingThatChangesNothingIsLeftOutAndNamed(t *testing.T) {
	for text, want := range map[string]string{
		"ssl.cipher.suites=A\nsasl.mechanism=GSSAPI":       "ssl.cipher.suites, sasl.mechanism",
		"security.protocol=SSL\nsasl.mechanism=GSSAPI":     "sasl.mechanism",
		plainLogin + "sasl.kerberos.service.name=kafka":    "sasl.kerberos.service.name",
		plainLogin + "sasl.login.refresh.buffer.seconds=1": "sasl.login.refresh.buffer.seconds",
		plainLogin + "sasl.oauthbearer.scope=a":            "sasl.oauthbearer.scope",
		springTLS + "spring.kafka.consumer.group-id=${NO}": "spring.kafka.consumer.group-id",
		springTLS + "security.jwt.key=a\nssl.enabled=true": "security.jwt.key, ssl.enabled",
		"#security.protocol=SSL\nserver.ssl.protocol=SSL":  "server.ssl.protocol",
		springTLS + "server.port=1\nHunter2":               "server.port, 1 of its lines",
		springTLS + "spring.kafka.bootstrap-servers=${NO}": "",
	} {
		if c, err := connect(text); err != nil || c.Ignored != want {
			t.Errorf("%q leaves out %q, %v; want %q", text, c.Ignored, err, want)
		}
	}
}

func TestTheVersionsOfTLSAreThoseThatTheFileAllows(t *testing.T) {
	for text, want := range map[string][2]uint16{
		"ssl.protocol=TLS":                       {tls.VersionTLS12, 0},
		"ssl.protocol=TLSv1.2":                   {tls.VersionTLS12, tls.VersionTLS12},
		"ssl.enabled.protocols=TLSv1.2, TLSv1.1": {tls.VersionTLS12, tls.VersionTLS12},
		"ssl.enabled.protocols=TLSv1.3":          {tls.VersionTLS13, 0},
	} {
		c, err := connect("security.protocol=SSL", text)
		if err != nil || [2]uint16{c.TLS.MinVersion, c.TLS.MaxVersion} != want {
			t.Errorf("%s gives %+v, %v", text, c.TLS, err)
		}
	}
}

// Wherever a password stands in a file, neither an error nor the list of ignored settings may repeat it.
func FuzzClientFileKeepsItsPassword(f *testing.F) {
	f.Add("security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.username=me\nsasl.password=", "\nacks=all")
	f.Add("security.protocol=SASL_PLAINTEXT\nsasl.jaas.config=x required password=\"\\u", "\";")
	f.Add(springTLS+"a=${b:c}\nspring.kafka.properties[sasl.jaas.config]=${a} password='", "';")
	f.Add(oauthLogin+oauthURL+"sasl.jaas.config=x required clientId=a clientSecret=", " ssl.key.password=b;")
	f.Fuzz(func(t *testing.T, before, after string) {
		const secret = "Hunter2"
		text := before + secret + after
		if strings.Contains(strings.ToLower(text), "location") {
			return // a path is no secret, and a test reads no stray files
		}
		c, err := connect(text)
		if strings.Contains(c.Ignored, secret) || (err != nil && strings.Contains(err.Error(), secret)) {
			t.Errorf("it leaves out %q, and gives %v", c.Ignored, err)
		}
	})
}
