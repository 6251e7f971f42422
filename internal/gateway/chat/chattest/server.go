package chattest

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"testing"
)

// Server returns the variable that says where a real server is. Without it the test is skipped, or fails in CI.
func Server(t testing.TB, variable string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" {
		stop := t.Skipf
		if os.Getenv("CI") == "true" {
			stop = t.Fatalf
		}
		stop("%s is not set: this test needs a real server, which .ci/chat-servers starts", variable)
	}
	return value
}

// Certificate returns the file of the real servers' certificate, and a configuration that trusts it.
func Certificate(t testing.TB) (file string, config *tls.Config) {
	t.Helper()
	file, config = Server(t, "ASSAY_TEST_CERT"), &tls.Config{RootCAs: x509.NewCertPool()}
	if pem, err := os.ReadFile(file); err != nil || !config.RootCAs.AppendCertsFromPEM(pem) {
		t.Fatalf("%s holds no certificate: %v", file, err)
	}
	return file, config
}
