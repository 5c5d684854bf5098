package schema

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"sync"
)

// ParamInfo is what the tags of one field of Params say.
type ParamInfo struct {
	Name     string
	Doc      string
	Default  any      // a string, bool or float64, as every parameter's value is outside Params
	Step     float64  // a number is a multiple of it, unless it is 0
	Min, Max float64  // of a number
	OneOf    []string // of a string, unless any will do
	Input    string   // the kind of file that it may name

	field int
}

// MaxWhole bounds numbers whose tags do not, so that a float64 holds each exactly.
const MaxWhole = 1<<53 - 1

// ParamInfos describes every parameter, in the order of Params. The caller must not change it.
var ParamInfos = sync.OnceValue(func() []ParamInfo {
	var infos []ParamInfo
	for field := range reflect.TypeFor[Params]().Fields() {
		tag := field.Tag.Get
		name, _, _ := strings.Cut(tag("json"), ",")
		info := ParamInfo{Name: name, Doc: tag("doc"), OneOf: strings.Fields(tag("oneof")), Input: tag("input"), field: field.Index[0]}
		switch kind := field.Type.Kind(); kind {
		case reflect.String:
			info.Default = tag("default")
		case reflect.Bool:
			info.Default = tag("default") == "true"
		default:
			if kind != reflect.Float64 {
				info.Step = tagNumber(field, "step", 1)
			}
			info.Default = tagNumber(field, "default", 0)
			info.Min, info.Max = tagNumber(field, "min", -MaxWhole), tagNumber(field, "max", MaxWhole)
		}
		infos = append(infos, info)
	}
	return infos
})

func tagNumber(field reflect.StructField, key string, absent float64) float64 {
	text := field.Tag.Get(key)
	if text == "" {
		return absent
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		panic(fmt.Sprintf("tag %s of Params.%s: %v", key, field.Name, err))
	}
	return number
}

var paramsByName = sync.OnceValue(func() map[string]*ParamInfo {
	byName := map[string]*ParamInfo{}
	for i, info := range ParamInfos() {
		byName[info.Name] = &ParamInfos()[i]
	}
	return byName
})

// Param describes the parameter of that name, or is nil if there is none.
func Param(name string) *ParamInfo { return paramsByName()[name] }

// Numeric reports whether the parameter is a number.
func (info *ParamInfo) Numeric() bool {
	_, numeric := info.Default.(float64)
	return numeric
}

// IsList reports whether one value of the parameter is several names, with commas between them.
func (info *ParamInfo) IsList() bool { return info.Name == "train_machines" }

// Allowed says in words which values the parameter takes.
func (info *ParamInfo) Allowed() string {
	switch {
	case info.Step > 1:
		return fmt.Sprintf("%s to %s in steps of %v", FormatValue(info.Min), FormatValue(info.Max), info.Step)
	case info.Numeric():
		return FormatValue(info.Min) + " to " + FormatValue(info.Max)
	case info.Default == true || info.Default == false:
		return "true, false"
	case info.Input != "":
		return "a " + info.Input
	}
	return cmp.Or(strings.Join(info.OneOf, ", "), "text")
}

// DefaultParams returns every parameter at its default.
func DefaultParams() Params {
	var params Params
	for _, info := range ParamInfos() {
		params.Set(info.Name, info.Default)
	}
	return params
}

// Get returns the named parameter as a string, bool or float64.
func (p *Params) Get(name string) any {
	switch field := reflect.ValueOf(p).Elem().Field(Param(name).field); {
	case field.CanInt():
		return float64(field.Int())
	case field.Kind() == reflect.String:
		return field.String()
	default:
		return field.Interface()
	}
}

// Set sets the named parameter, to a value that converts to its type.
func (p *Params) Set(name string, value any) {
	field := reflect.ValueOf(p).Elem().Field(Param(name).field)
	field.Set(reflect.ValueOf(value).Convert(field.Type()))
}

// FormatValue writes a parameter's value in full, as a user would type it.
func FormatValue(value any) string {
	if number, ok := value.(float64); ok && number == math.Trunc(number) && math.Abs(number) <= MaxWhole {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

// Multiple returns n times q as a user would type it: 0.3, not 0.30000000000000004.
func Multiple(n, q float64) float64 { return Significant(n*q, 15) }

// Significant rounds a number to so many decimal digits, or keeps them all for -1.
func Significant(number float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'g', digits, 64), 64)
	if rounded == 0 {
		return 0 // never -0, which would be stored as a different parameter
	}
	return rounded
}
