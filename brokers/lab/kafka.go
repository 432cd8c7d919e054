package lab

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"ackscope/brokers"
	"ackscope/brokers/kafka"
)

// DefaultKafkaVersion is what the lab fetches unless it is told otherwise.
const DefaultKafkaVersion = "4.3.1"

const (
	oldestJava = 17
	// clusterIDLength is 16 bytes in base64.
	clusterIDLength = 22
)

var (
	//go:embed files/kafka.properties
	kafkaProperties string
	//go:embed files/log4j2.properties
	log4jProperties string
	//go:embed files/pom.xml
	kafkaPOM string

	// Share groups are on by default from 4.2.
	usableKafka = regexp.MustCompile(`^(4\.([2-9]|\d\d+)|[5-9]\.\d+)\.\d+$`)
	kafkaJar    = regexp.MustCompile(`^kafka_2\.1\d-(\d+\.\d+\.\d+)\.jar$`)
	javaVersion = regexp.MustCompile(`version "(\d+)`)
)

func kafkaRecipe() recipe {
	return recipe{processes: []string{"kafka"}, setups: kafka.Setups(), start: startKafka}
}

func startKafka(ctx context.Context, s site) (Node, error) {
	if s.KafkaVersion != "" && !usableKafka.MatchString(s.KafkaVersion) {
		return Node{}, brokers.Invalid("--kafka-version %q: the lab needs a full version from 4.2.0 on, such as %s or 4.4.0", s.KafkaVersion, DefaultKafkaVersion)
	}
	java, err := findJava(ctx)
	if err != nil {
		return Node{}, err
	}
	libs, version, err := findKafka(ctx, s)
	if err != nil {
		return Node{}, err
	}
	ports, err := freePorts(2)
	if err != nil {
		return Node{}, err
	}
	address, controller := loopback(ports[0]), loopback(ports[1])
	listeners := fmt.Sprintf("PLAINTEXT://%s,CONTROLLER://%s", address, controller)
	if err := s.write("server.properties", kafkaProperties,
		"listeners="+listeners, "advertised.listeners="+listeners, "controller.quorum.bootstrap.servers="+controller); err != nil {
		return Node{}, err
	}
	if err := s.write("log4j2.properties", log4jProperties); err != nil {
		return Node{}, err
	}

	// The quick compiler and the serial collector start sooner, and leave a small machine's cores to the run.
	jvm := []string{
		"-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Djava.net.preferIPv4Stack=true",
		"-Dlog4j2.configurationFile=log4j2.properties", "-cp", filepath.Join(libs, "*"),
	}
	format := exec.CommandContext(ctx, java, slices.Concat(jvm, []string{
		"kafka.tools.StorageTool", "format", "--standalone", "-t", rand.Text()[:clusterIDLength-1] + "A", "-c", "server.properties",
	})...)
	format.Dir = s.dir
	if err := s.runTool("formatting its storage", format); err != nil {
		return Node{}, err
	}
	s.Progress("starting Kafka " + version)
	server := exec.Command(java, slices.Concat(jvm, []string{"kafka.Kafka", "server.properties"})...)
	return Node{Address: address, Version: version}, process{s.dir, "kafka"}.start(server)
}

func findJava(ctx context.Context) (string, error) {
	const advice = "install a JRE (Debian: apt install default-jre-headless; macOS: brew install openjdk) or set JAVA_HOME."
	java := "java"
	if home := os.Getenv("JAVA_HOME"); home != "" {
		java = filepath.Join(home, "bin", "java")
	}
	output, _ := exec.CommandContext(ctx, java, "-version").CombinedOutput()
	found := javaVersion.FindSubmatch(output)
	if found == nil {
		return "", missing(fmt.Sprintf("Kafka needs Java %d or later, and %q does not run: %s", oldestJava, java, advice))
	}
	if major, _ := strconv.Atoi(string(found[1])); major < oldestJava {
		return "", missing(fmt.Sprintf("Kafka needs Java %d or later, and %q is older: %s", oldestJava, java, advice))
	}
	return java, nil
}

// findKafka returns the folder that holds Kafka's jars.
func findKafka(ctx context.Context, s site) (libs, version string, err error) {
	if home := os.Getenv("KAFKA_HOME"); home != "" && s.KafkaVersion == "" {
		return inspectKafkaHome(home)
	}
	version = cmp.Or(s.KafkaVersion, DefaultKafkaVersion)
	dir, err := s.install(ctx, "kafka-"+version, func(dir string) error {
		mvn, err := exec.LookPath("mvn")
		if err != nil {
			return missing("Kafka is fetched with Maven, and mvn is not on PATH: install it (Debian: apt install maven; macOS: brew install maven) or set KAFKA_HOME.")
		}
		if err := s.write("pom.xml", kafkaPOM); err != nil {
			return err
		}
		return s.runTool("downloading Kafka "+version+" with Maven, once", exec.CommandContext(ctx, mvn,
			"--batch-mode", "--no-transfer-progress", "--update-snapshots", "--file", s.path("pom.xml"),
			"-Dmaven.repo.local="+filepath.Join(s.cache, "maven"), "-Dkafka.version="+version,
			"-DincludeScope=runtime", "-DoutputDirectory="+filepath.Join(dir, "libs"), "dependency:copy-dependencies"))
	})
	return filepath.Join(dir, "libs"), version, err
}

func inspectKafkaHome(home string) (libs, version string, err error) {
	if libs, err = filepath.Abs(filepath.Join(home, "libs")); err != nil {
		return "", "", err
	}
	files, _ := os.ReadDir(libs)
	for _, file := range files {
		if found := kafkaJar.FindStringSubmatch(file.Name()); found != nil {
			if !usableKafka.MatchString(found[1]) {
				return "", "", brokers.Invalid("KAFKA_HOME holds Kafka %s, and the lab needs 4.2 or later; unset it to fetch %s", found[1], DefaultKafkaVersion)
			}
			return libs, found[1], nil
		}
	}
	return "", "", brokers.Invalid("KAFKA_HOME is set, but %s holds no kafka_2.13 jar; point it at an unpacked Kafka, or unset it", libs)
}
