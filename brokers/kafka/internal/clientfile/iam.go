package clientfile

import (
	"context"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/twmb/franz-go/pkg/sasl"
	msk "github.com/twmb/franz-go/pkg/sasl/aws"

	"ackscope/brokers"
	"ackscope/brokers/internal/awslogin"
)

// readIAM builds the login of Amazon MSK. The user's AWS credentials are first read when a broker asks for them.
func readIAM(f *file) (sasl.Mechanism, error) {
	const handlerKey = "sasl.client.callback.handler.class"
	if err := f.requireClass(handlerKey, "IAMClientCallbackHandler", "IAMOAuthBearerLoginCallbackHandler"); err != nil {
		return nil, err
	}
	jaas := f.jaas()
	profile := jaas.get("awsProfileName")
	jaas.markUsed("awsDebugCreds", "awsMaxRetries", "awsMaxBackOffTimeMs")
	if len(jaas.unused()) > 0 {
		return nil, brokers.Invalid("%s has an option that ackscope cannot honour; for %s it takes awsProfileName. "+
			"To assume a role, name a profile that has it as role_arn", f.nameOf(jaasKey), mechanismIAM)
	}
	loadOnce := sync.OnceValues(func() (aws.Config, error) {
		return awslogin.Load(context.Background(), config.WithSharedConfigProfile(profile))
	})
	return msk.ManagedStreamingIAM(func(ctx context.Context) (msk.Auth, error) {
		settings, err := loadOnce()
		if err != nil {
			return msk.Auth{}, err
		}
		found, err := awslogin.Credentials(ctx, settings)
		return msk.Auth{
			AccessKey: found.AccessKeyID, SecretKey: found.SecretAccessKey, SessionToken: found.SessionToken,
			UserAgent: "ackscope",
		}, err
	}), nil
}
