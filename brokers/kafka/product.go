package kafka

import (
	"errors"
	"fmt"
	"os"

	"ackscope/brokers"
	"ackscope/internal/hosting"
	"ackscope/internal/product"
	"ackscope/runs"
)

const configFlag = "kafka-config"

// Describe gives Kafka as ackscope's list of products has it.
func Describe() product.Product {
	return product.Product{
		Name:     Product,
		Setups:   Setups(),
		Embedded: Embedded(),

		AddressUsage: "Kafka to use: `HOST:PORT`[,...], lab or embedded",
		AddressForm:  "HOST:PORT, or the path of a properties file",
		Flags: []product.Flag{{
			Name:            configFlag,
			HasAddress:      true,
			Usage:           "properties `FILE` with its TLS and login, in kcat's, Java's or Spring's form",
			FromEnvironment: true,
			Scope:           product.OwnBroker,
			Apply:           func(at *brokers.Endpoint, path string) { at.Profile = path },
		}},
		Resolve: resolveAddressOrFile,

		DialToClean: dialGroup,
		Lab:         labRecipe(),
		Watch:       &product.Watch{Arguments: "GROUP", Dial: Watch},
		Tap:         &product.Tap{Open: openTap, Listen: "127.0.0.1:19092", Storage: runs.Log},
		Apps:        &hosting.Support{Open: openAppHost, SharesNames: true},
	}
}

// resolveAddressOrFile is Resolve, and also takes the path of a properties file in the place of an address.
func resolveAddressOrFile(at brokers.Endpoint) (brokers.Endpoint, []string, error) {
	if file, err := os.Stat(at.Address); err != nil || !file.Mode().IsRegular() {
		return Resolve(at)
	}
	otherFile := at.Profile
	at.Profile = at.Address
	at.Address = ""
	at, notes, err := Resolve(at)
	if ofFile, isOfFile := errors.AsType[product.FlagError](err); isOfFile {
		ofFile.Flag = "kafka"
		return at, nil, ofFile
	}
	if otherFile != "" && otherFile != at.Profile {
		notes = append(notes, fmt.Sprintf("%s is read, and not %s", at.Profile, otherFile))
	}
	return at, notes, err
}
