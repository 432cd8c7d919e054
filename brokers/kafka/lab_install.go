package kafka

import (
	"cmp"
	"context"
	_ "embed"
	"os"
	"path/filepath"
	"regexp"

	"ackscope/brokers"
	"ackscope/internal/labkit"
)

var (
	// mavenProject depends on Kafka's server, so that Maven fetches all its jars.
	//
	//go:embed labfiles/pom.xml
	mavenProject string

	// usableVersion matches 4.2.0 and later, which have share groups on by default.
	usableVersion = regexp.MustCompile(`^(4\.([2-9]|\d\d+)|[5-9]\.\d+)\.\d+$`)
	serverJar     = regexp.MustCompile(`^kafka_2\.1\d-(\d+\.\d+\.\d+)\.jar$`)
)

// labServer describes a release of Kafka to the lab's tools.
func labServer(version string) labkit.Server {
	return labkit.Server{Name: Product, Version: version, Otherwise: "set KAFKA_HOME", Docker: labkit.DockerAdvice}
}

// findJars returns the folder that holds Kafka's jars: that of KAFKA_HOME, or else a download in the cache.
func findJars(ctx context.Context, site labkit.Site) (libs, version string, err error) {
	if home := os.Getenv("KAFKA_HOME"); home != "" && site.Version == "" {
		return jarsInHome(home)
	}
	version = cmp.Or(site.Version, LabVersion)
	dir, err := site.Install(ctx, "kafka-"+version, func(dir string) error {
		return labServer(version).FromMaven(ctx, site, mavenProject, filepath.Join(dir, "libs"))
	})
	return filepath.Join(dir, "libs"), version, err
}

// jarsInHome reads the version of an unpacked Kafka from the name of its server's jar.
func jarsInHome(home string) (libs, version string, err error) {
	libs, err = filepath.Abs(filepath.Join(home, "libs"))
	if err != nil {
		return "", "", err
	}
	files, _ := os.ReadDir(libs) // a folder that cannot be read gets the error below
	for _, file := range files {
		found := serverJar.FindStringSubmatch(file.Name())
		if found == nil {
			continue
		}
		version = found[1]
		if !usableVersion.MatchString(version) {
			return "", "", brokers.Invalid(
				"KAFKA_HOME holds Kafka %s, and the lab needs 4.2 or later; unset it to fetch %s", version, LabVersion)
		}
		return libs, version, nil
	}
	return "", "", brokers.Invalid(
		"KAFKA_HOME is set, but %s holds no kafka_2.13 jar; point it at an unpacked Kafka, or unset it", libs)
}
