package kafka

import (
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"

	"ackscope/brokers"
	"ackscope/internal/labkit"
)

// LabVersion is the Kafka that the lab fetches unless it is told otherwise.
const LabVersion = "4.3.1"

// labProcess names the one server of the lab's Kafka, which is both broker and controller.
const labProcess = "kafka"

var (
	//go:embed labfiles/kafka.properties
	serverProperties string
	//go:embed labfiles/log4j2.properties
	log4jProperties string
)

func labRecipe() *labkit.Recipe {
	return &labkit.Recipe{
		Processes:    []string{labProcess},
		Start:        startInLab,
		VersionUsage: "Kafka to fetch (default: KAFKA_HOME if set, else " + LabVersion + ")",
	}
}

// startInLab installs Kafka if need be, formats its storage and launches it.
func startInLab(ctx context.Context, site labkit.Site) (labkit.Node, error) {
	if site.Version != "" && !usableVersion.MatchString(site.Version) {
		return labkit.Node{}, brokers.Invalid(
			"--kafka-version %q: the lab needs a full version from 4.2.0 on, such as %s or 4.4.0", site.Version, LabVersion)
	}
	java, err := labServer(site.Version).Java(ctx)
	if err != nil {
		return labkit.Node{}, err
	}
	libs, version, err := findJars(ctx, site)
	if err != nil {
		return labkit.Node{}, err
	}
	address, err := writeLabConfig(site)
	if err != nil {
		return labkit.Node{}, err
	}

	// The quick compiler and the serial collector start sooner, and leave a small machine's cores to the run.
	jvm := []string{
		"-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Djava.net.preferIPv4Stack=true",
		"-Dlog4j2.configurationFile=log4j2.properties", "-cp", filepath.Join(libs, "*"),
	}
	format := exec.CommandContext(ctx, java, slices.Concat(jvm, []string{
		"kafka.tools.StorageTool", "format", "--standalone", "-t", newClusterID(), "-c", "server.properties",
	})...)
	format.Dir = site.Dir
	if err := site.RunTool("formatting its storage", format); err != nil {
		return labkit.Node{}, err
	}
	site.Progress("starting Kafka " + version)
	server := exec.Command(java, slices.Concat(jvm, []string{"kafka.Kafka", "server.properties"})...)
	return labkit.Node{Address: address, Version: version}, site.Launch(labProcess, server)
}

// writeLabConfig chooses the ports, and returns the address for clients.
func writeLabConfig(site labkit.Site) (address string, _ error) {
	ports, err := labkit.FreePorts(2)
	if err != nil {
		return "", err
	}
	address = labkit.Loopback(ports[0])
	controller := labkit.Loopback(ports[1])
	listeners := fmt.Sprintf("PLAINTEXT://%s,CONTROLLER://%s", address, controller)
	err = site.Write("server.properties",
		serverProperties,
		"listeners="+listeners,
		"advertised.listeners="+listeners,
		"controller.quorum.bootstrap.servers="+controller,
	)
	if err != nil {
		return "", err
	}
	return address, site.Write("log4j2.properties", log4jProperties)
}

// newClusterID gives 16 bytes in base64: 21 random characters, and a last one whose unused bits are 0.
func newClusterID() string { return rand.Text()[:21] + "A" }
