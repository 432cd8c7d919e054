//go:build lab

package e2e

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// The stores and keys here are made by keytool and openssl, as users' are.

const storePassword = "store-" + secretMark

// makeStores returns a folder with the authority in trust.jks and trust.p12, and alice's identity in other forms.
func makeStores(t *testing.T, c certificates) (folder string) {
	folder = t.TempDir()
	const trust = "keytool -importcert -noprompt -file AUTHORITY -storepass STOREPASS "
	const convert = "keytool -importkeystore -srckeystore alice.p12 -srcstorepass STOREPASS -deststorepass STOREPASS "
	const encrypt = "-in KEY -passout pass:STOREPASS "
	fill := strings.NewReplacer(
		"AUTHORITY", c.authority, "CERTIFICATE", c.client.certificate, "KEY", c.client.key, "STOREPASS", storePassword)
	for _, command := range []string{
		trust + "-storetype JKS -keystore trust.jks",
		trust + "-storetype PKCS12 -keystore trust.p12",
		trust + "-storetype JCEKS -keystore trust.jceks",
		"keytool -importkeystore -srckeystore trust.jceks -destkeystore copy.p12 -deststoretype PKCS12 " +
			"-srcstorepass STOREPASS -deststorepass STOREPASS",
		"openssl pkcs12 -export -name alice -inkey KEY -in CERTIFICATE -certfile AUTHORITY " +
			"-passout pass:STOREPASS -out alice.p12",
		convert + "-srcalias alice -destkeypass key-STOREPASS -deststoretype JKS -destkeystore alice.jks",
		"cp alice.jks two.jks",
		convert + "-srcalias alice -destalias again -deststoretype JKS -destkeystore two.jks",
		"keytool -importkeystore -srckeystore two.jks -srcalias again -destkeystore one.p12 " +
			"-srcstorepass STOREPASS -deststorepass STOREPASS",
		"openssl pkcs8 -topk8 " + encrypt + "-out pkcs8.key",
		"openssl ec -des3 " + encrypt + "-out older.key",
		"openssl pkcs8 -topk8 -v1 PBE-SHA1-3DES " + encrypt + "-out oldest.key",
		"openssl pkey -in oldest.key -passin pass:STOREPASS -out plain.key",
	} {
		words := strings.Fields(fill.Replace(command))
		cmd := exec.Command(words[0], words[1:]...)
		cmd.Dir = folder
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v: %s", command, err, output)
		}
	}
	return folder
}

// loginsWithStores are for a listener that needs alice's certificate.
// A login that is refused comes before the one that follows its advice.
func loginsWithStores(t *testing.T, c certificates, mutual string) []login {
	folder := makeStores(t, c)
	file := func(lines ...string) []string {
		lines = append([]string{"bootstrap.servers=" + mutual, "security.protocol=SSL"}, lines...)
		return []string{"--kafka", writeFile(t, "client.properties", lines...)}
	}
	store := func(kind, name string) string {
		return "ssl." + kind + ".location=" + filepath.Join(folder, name) + "\nssl." + kind + ".password=" + storePassword
	}
	trust, own := store("truststore", "trust.p12"), store("keystore", "alice.p12")
	key := func(name string) string {
		return "ssl.certificate.location=" + c.client.certificate + "\nssl.key.location=" + filepath.Join(folder, name)
	}
	const keyPassword = "ssl.key.password=" + storePassword
	inJKS := []string{"ssl.truststore.location=" + filepath.Join(folder, "trust.jks"), store("keystore", "alice.jks")}
	probe := file("ssl.ca.location=probe", own)
	return []login{
		{name: "PKCS12 stores", flags: file(trust, own)},
		{name: "one store as both", flags: file(store("truststore", "alice.p12"), own)},
		{
			name: "a store's password is wrong", flags: file(trust, own, "ssl.keystore.password="+secretMark),
			code: 2, says: `--kafka \S+client.properties: ssl.keystore.password does not open ssl.keystore.location`,
		},
		{name: "a key in JKS has its own password", flags: file(inJKS...), code: 2, says: "give it as ssl.key.password"},
		{name: "JKS stores", flags: file(append(inJKS, "ssl.key.password=key-"+storePassword)...)},
		{name: "JCEKS", flags: file(store("truststore", "trust.jceks"), own), code: 2, says: "keytool -importkeystore"},
		{name: "a copy of JCEKS", flags: file(store("truststore", "copy.p12"), own)},
		{name: "two keys", flags: file(trust, store("keystore", "two.jks")), code: 2, says: "-srcalias ALIAS"},
		{name: "one of two keys", flags: file(trust, store("keystore", "one.p12"))},
		{name: "a key with no password", flags: file(trust, key("pkcs8.key")), code: 2, says: "give it as ssl.key.password"},
		{name: "an encrypted key", flags: file(trust, key("pkcs8.key"), keyPassword)},
		{name: "a key in OpenSSL's older form", flags: file(trust, key("older.key"), keyPassword)},
		{name: "a key with PBES1", flags: file(trust, key("oldest.key"), keyPassword), code: 2, says: "openssl pkey"},
		{name: "a plain copy of it", flags: file(trust, key("plain.key"))},
		{name: "a folder of CAs", flags: file("ssl.ca.location="+filepath.Dir(c.authority), own)},
		{name: "probe finds no CA", flags: probe, code: 3, says: `name your CA as ssl.ca.location in \S+client.properties`},
		{name: "probe finds the system's CA", flags: probe, env: []string{"SSL_CERT_FILE=" + c.authority}},
		{name: "Spring's stores", flags: []string{"--kafka", writeFile(t, "application.properties",
			"spring.kafka.bootstrap-servers="+mutual,
			"spring.kafka.security.protocol=SSL",
			"spring.kafka.ssl.trust-store-location=file:"+filepath.Join(folder, "trust.jks"),
			"spring.kafka.ssl.key-store-location=file://"+filepath.Join(folder, "alice.p12"),
			"spring.kafka.ssl.key-store-password="+storePassword,
		)}},
	}
}

// loginsWithSASL are for a listener that takes alice's password, and her tokens.
func loginsWithSASL(t *testing.T, c certificates, sasl string, tokens tokenServer) []login {
	file := func(lines ...string) []string {
		return []string{"--prefix", "team.", "--kafka-config", writeFile(t, "client.properties", lines...)}
	}
	oauth := func(lines ...string) []string {
		return file(append([]string{
			"bootstrap.servers=" + sasl, "security.protocol=SASL_SSL", "ssl.ca.location=" + c.authority,
			"sasl.mechanism=OAUTHBEARER", "sasl.oauthbearer.token.endpoint.url=" + tokens.url,
		}, lines...)...)
	}
	kcat := func(lines ...string) []string {
		return oauth(append([]string{
			"sasl.oauthbearer.method=oidc", "sasl.oauthbearer.client.id=alice", "sasl.oauthbearer.client.secret=" + password,
			"sasl.oauthbearer.scope=kafka", "sasl.oauthbearer.extensions=logicalCluster=a,identityPoolId=b",
		}, lines...)...)
	}
	tokenCA := "https.ca.location=" + c.authority
	const module = "org.apache.kafka.common.security."
	spring := file(
		"spring.kafka.bootstrap-servers=${BROKERS:localhost:1}",
		"spring.kafka.properties.security.protocol=SASL_SSL",
		"spring.kafka.properties.sasl.mechanism=PLAIN",
		"spring.kafka.properties.sasl.jaas.config="+module+"plain.PlainLoginModule required "+
			"username='${KAFKA_USER}' password=${KAFKA_PASSWORD};",
		"spring.kafka.ssl.trust-store-location=file:"+c.authority,
		"spring.kafka.consumer.group-id=orders",
	)
	springLogin := []string{"KAFKA_USER=alice", "KAFKA_PASSWORD=" + strconv.Quote(password)}
	return []login{
		{name: "the token server has a private CA", flags: kcat(), code: 3, says: "name that as https.ca.location"},
		{name: "OAuth in kcat's form", flags: kcat(tokenCA)},
		{name: "OAuth in Java's form", flags: oauth(
			"sasl.login.callback.handler.class="+module+"oauthbearer.OAuthBearerLoginCallbackHandler",
			"sasl.jaas.config="+module+`oauthbearer.OAuthBearerLoginModule required \`,
			`  clientId="alice" clientSecret=`+jaasPassword+` scope="kafka" extension_logicalCluster="a" \`,
			`  ssl.truststore.type="PEM" ssl.truststore.location="`+c.authority+`";`,
		)},
		{
			name: "a wrong client secret", flags: kcat(tokenCA, "sasl.oauthbearer.client.secret="+secretMark),
			code: 3, says: `the token server at \S+ answers 401 \(invalid_client\)`,
		},
		{
			name: "a token for another audience", flags: kcat(tokenCA, "sasl.oauthbearer.scope=other"),
			code: 3, says: "refused the login.*the scope",
		},
		{name: "Spring lacks a variable", flags: spring, code: 2, says: "needs the variable KAFKA_USER"},
		{
			name: "Spring", flags: spring, env: append(springLogin, "BROKERS="+sasl),
			says: "left out: spring.kafka.consumer.group-id",
		},
		{name: "Spring, with --kafka", flags: slices.Concat(spring, []string{"--kafka", sasl}), env: springLogin},
	}
}
