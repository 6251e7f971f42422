package browser

import (
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/web"
)

func TestAPageThatWantsAPasswordIsNotWorthAnotherTry(t *testing.T) {
	asked := &tab{step: step{failure: "net::ERR_INVALID_AUTH_CREDENTIALS"}}
	if got := web.Failure(t.Context(), "", asked.loadError(nil)); got.Class != tool.ClassEnvironment || !strings.Contains(got.Text, "401") {
		t.Errorf("%+v", got)
	}
}
