package sqs

import (
	"context"
	_ "embed"
	"fmt"
	"os/exec"
	"path/filepath"

	"ackscope/internal/labkit"
)

const (
	elasticMQVersion = "1.7.1"
	labProcess       = "elasticmq"
)

// mavenProject depends on ElasticMQ's server, so that Maven fetches all its jars.
//
//go:embed labfiles/pom.xml
var mavenProject string

var labServer = labkit.Server{
	Name: elasticMQ, Version: elasticMQVersion,
	Docker: `:
  docker run --detach --publish 127.0.0.1:9324:9324 softwaremill/elasticmq-native
  ackscope --sqs http://127.0.0.1:9324`,
}

func labRecipe() *labkit.Recipe {
	return &labkit.Recipe{Processes: []string{labProcess}, Start: startInLab, OnRequest: true}
}

// startInLab installs ElasticMQ if need be, and launches it.
func startInLab(ctx context.Context, site labkit.Site) (labkit.Node, error) {
	java, err := labServer.Java(ctx)
	if err != nil {
		return labkit.Node{}, err
	}
	dir, err := site.Install(ctx, "elasticmq-"+elasticMQVersion, func(dir string) error {
		return labServer.FromMaven(ctx, site, mavenProject, filepath.Join(dir, "libs"))
	})
	if err != nil {
		return labkit.Node{}, err
	}
	ports, err := labkit.FreePorts(1)
	if err != nil {
		return labkit.Node{}, err
	}
	// Left to itself, it listens on every interface.
	err = site.Write("elasticmq.conf",
		`include classpath("application.conf")`,
		fmt.Sprintf(`rest-sqs { bind-hostname = "127.0.0.1", bind-port = %d }`, ports[0]),
		fmt.Sprintf(`node-address { host = "127.0.0.1", port = %d }`, ports[0]),
		`rest-stats { enabled = false }`,
	)
	if err != nil {
		return labkit.Node{}, err
	}

	site.Progress("starting ElasticMQ " + elasticMQVersion + ", which imitates SQS")
	server := exec.Command(java,
		"-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Djava.net.preferIPv4Stack=true",
		"-Dconfig.file=elasticmq.conf", "-cp", filepath.Join(dir, "libs", "*"), "org.elasticmq.server.Main")
	node := labkit.Node{Address: "http://" + labkit.Loopback(ports[0]), Version: elasticMQVersion}
	return node, site.Launch(labProcess, server)
}
