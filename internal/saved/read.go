// Package saved imports the data of other Scratch cloud servers: a file for each project.
package saved

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/internal/scratch"
)

// extension ends the name of a project's file. Before it comes the project's id.
const extension = ".json"

// Project is what a file holds: one JSON object of names and values.
type Project struct {
	Game string
	// Variables are in the file's order, under their names in duovar.
	Variables []wire.Var
}

// Files returns the paths, with each folder replaced by the projects' files in it.
func Files(paths ...string) (files []string, _ error) {
	for _, path := range paths {
		found, err := filesAt(path)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

func filesAt(path string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, entry := range entries {
		// macOS leaves a ._ twin beside each file that it copies.
		if name := entry.Name(); !entry.IsDir() && isProject(name) && !strings.HasPrefix(name, "._") {
			files = append(files, filepath.Join(path, name))
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s holds no file named PROJECT_ID%s", path, extension)
	}
	return files, nil
}

func isProject(file string) bool { return strings.EqualFold(filepath.Ext(file), extension) }

// Read reads a project's file. Its error names the file and each line that is wrong.
func Read(file string) (*Project, error) {
	game := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	if !isProject(file) || wire.CheckGame(game) != nil {
		return nil, fmt.Errorf("%s: name the file after its project, as in 123456%s", file, extension)
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	variables, err := parse(file, content)
	if err != nil {
		return nil, err
	}
	return &Project{Game: game, Variables: variables}, nil
}

func parse(file string, content []byte) ([]wire.Var, error) {
	content, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	var variables []wire.Var
	var faults []error
	fault := func(offset int64, text string) error {
		line := 1 + bytes.Count(content[:offset], []byte("\n"))
		faults = append(faults, fmt.Errorf("%s:%d: %s", file, line, text))
		return errors.Join(faults...)
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(content))
	broken := func(err error) error {
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && errors.Is(err, jsontext.ErrDuplicateName) {
			return fault(syntax.ByteOffset, fmt.Sprintf("%.80q is given twice; keep one", syntax.JSONPointer.LastToken()))
		} else if ok {
			return fault(syntax.ByteOffset, "not valid JSON in UTF-8: "+syntax.Err.Error())
		}
		return fault(decoder.InputOffset(), `the file must hold one JSON object, such as {"☁ score": "10"}`)
	}

	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '{' {
		return nil, broken(err)
	}
	for count := 1; ; count++ {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, broken(err)
		}
		if token.Kind() == '}' {
			break
		}
		if count > scratch.MaxVariables {
			return nil, fault(decoder.InputOffset(), fmt.Sprintf("a project can have %d variables; remove some", scratch.MaxVariables))
		}
		name := token.String()
		value, err := decoder.ReadValue()
		if err != nil {
			return nil, broken(err)
		}
		if why := scratch.CheckVariable(name, value); why != nil {
			_ = fault(decoder.InputOffset(), fmt.Sprintf("%.80q: %s", name, why.Message))
		}
		variables = append(variables, wire.Var{Name: cloudvar.SharedPrefix + name, Value: value.Clone()})
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, broken(err)
	}
	return variables, errors.Join(faults...)
}
