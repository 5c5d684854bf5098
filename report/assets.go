package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"sync"
)

var (
	//go:embed web/*.html
	templateFiles embed.FS
	//go:embed web/*.js web/lib/*.js web/lib/*.css web/lib/*.LICENSE
	assetFiles embed.FS
	//go:embed web/style.css
	style string
)

// contentPolicy lets a page use its own style and the dashboard's files, and fetch from the dashboard. Nothing else
// loads or runs. The style is inline because a report has it too.
var contentPolicy = sync.OnceValue(func() string {
	sum := sha256.Sum256([]byte(style))
	return "default-src 'none'; img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'; " +
		"frame-ancestors 'none'; script-src 'self'; " +
		"style-src 'self' 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
})

// assetFolder is where pages find the assets. It changes with their content, so a browser may keep them for good.
var assetFolder = sync.OnceValue(func() string {
	hash := sha256.New()
	_ = fs.WalkDir(assetFiles, ".", func(path string, _ fs.DirEntry, _ error) error {
		content, _ := assetFiles.ReadFile(path) // a folder has none
		_, err := hash.Write(content)
		return err
	})
	return fmt.Sprintf("assets/%.6x/", hash.Sum(nil))
})

// scriptModules lets a page ask for all its scripts at once, rather than as it finds their imports.
func scriptModules() ([]string, error) {
	scripts, err := fs.Sub(assetFiles, "web")
	if err != nil {
		return nil, err
	}
	return fs.Glob(scripts, "*.js")
}

func serveAsset(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "private, max-age=31536000, immutable")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	http.ServeFileFS(w, r, assetFiles, "web/"+r.PathValue("file"))
}
