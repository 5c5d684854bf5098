package files

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Format is a kind of file that a command writes.
type Format struct {
	Name       string
	Extensions []string // the usual one first
}

// The formats that commands write.
var (
	JSONLines   = Format{"JSON Lines", []string{".jsonl", ".ndjson"}}
	YAMLText    = Format{"YAML", []string{".yaml", ".yml"}}
	Safetensors = Format{"safetensors", []string{".safetensors"}}
	LLVMText    = Format{"textual LLVM IR", []string{".ll"}}
	HTML        = Format{"HTML", []string{".html", ".htm"}}
	Zip         = Format{"a zip archive", []string{".zip"}}
)

// promises are the extensions from which a person or a program would expect some one format.
var promises = strings.Fields(`
	.c .i .cc .cpp .cxx .h .hh .hpp .hxx .ll .bc .mir .s .asm .o .obj .a .so .elf .exe .go .py
	.safetensors .onnx .pt .pth .ckpt .pkl .npy .npz .h5 .keras .pb .tflite .gguf
	.json .jsonl .ndjson .yaml .yml .toml .xml .csv .tsv .xlsx .parquet .dot .gv .sql .db .sqlite
	.html .htm .md .tex .pdf .docx .svg .png .jpg .jpeg
	.zip .tar .gz .tgz .zst .xz .bz2 .7z`)

// Check refuses the name of an output if it promises another format. A name such as - or model.v2 promises none.
func (f Format) Check(path string) error {
	extension := strings.ToLower(filepath.Ext(path))
	if !slices.Contains(promises, extension) || slices.Contains(f.Extensions, extension) {
		return nil
	}
	advice := path[:len(path)-len(extension)]
	if !strings.HasSuffix(advice, f.Extensions[0]) {
		advice += f.Extensions[0]
	}
	return fmt.Errorf("%s is named like a %s file, but would hold %s; call it %s", path, extension, f.Name, advice)
}
