package schema

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// ParamInfo describes a parameter. It is the one statement of its name, default, range and meaning:
// the sweep reader, `init` and the manual follow it.
type ParamInfo struct {
	Name     string
	Doc      string
	Default  any       // a string, bool or float64, as every parameter's value is outside its struct
	Step     float64   // a number is a multiple of it, unless it is 0
	Min, Max float64   // of a number
	OneOf    []string  // of a string, unless any will do
	Input    string    // the kind of file that it may name, relative to the sweep file
	List     bool      // one value is several names, with commas between them
	Needs    Condition // on the other parameters, for it to have any effect

	// Defines lists what it changes the meaning of, so that trials that differ in it may not be comparable:
	// any of "scores", "episodes", "actions", "reward" and "expert".
	Defines []string

	field int
}

// MaxWhole bounds numbers whose tags do not, so that a float64 holds each exactly.
const MaxWhole = 1<<53 - 1

var paramsByType sync.Map // of reflect.Type to []ParamInfo

// ParamsOf describes the exported fields of a struct, each a string, bool, int or float64, from their tags:
// json, doc, default, min, max, step, oneof, input, list, needs and defines. ParamInfo says what they mean.
func ParamsOf[P any]() []ParamInfo { return slices.Clone(paramsOf(reflect.TypeFor[P]())) }

// paramsOf returns a slice that its callers share.
func paramsOf(structure reflect.Type) []ParamInfo {
	if known, ok := paramsByType.Load(structure); ok {
		return known.([]ParamInfo)
	}
	var infos []ParamInfo
	for field := range structure.Fields() {
		if field.IsExported() {
			infos = append(infos, paramOf(field))
		}
	}
	paramsByType.Store(structure, infos)
	return infos
}

func paramOf(field reflect.StructField) ParamInfo {
	tag := field.Tag.Get
	info := ParamInfo{
		Name: tag("json"), Doc: tag("doc"), OneOf: strings.Fields(tag("oneof")), Input: tag("input"),
		List: tag("list") == "true", Needs: Condition(tag("needs")), Defines: strings.Fields(tag("defines")),
		field: field.Index[0],
	}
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
	return info
}

func tagNumber(field reflect.StructField, key string, absent float64) float64 {
	text := field.Tag.Get(key)
	if text == "" {
		return absent
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		panic(fmt.Sprintf("tag %s of the parameter %s: %v", key, field.Name, err))
	}
	return number
}

var commonInfos = ParamsOf[Params]()

var commonByName = sync.OnceValue(func() map[string]*ParamInfo {
	byName := map[string]*ParamInfo{}
	for i, info := range commonInfos {
		byName[info.Name] = &commonInfos[i]
	}
	return byName
})

func commonParam(name string) *ParamInfo { return commonByName()[name] }

var commonDefaults = sync.OnceValue(func() (params Params) {
	for _, info := range commonInfos {
		params.Set(info.Name, info.Default)
	}
	return params
})

// ParamInfos describes the parameters of every task, the common ones first.
func ParamInfos() []ParamInfo {
	infos := slices.Clone(commonInfos)
	for _, task := range tasks {
		for _, own := range task.Params {
			if findParam(infos, own.Name) == nil {
				infos = append(infos, *Param(own.Name))
			}
		}
	}
	return infos
}

// Param describes the parameter of that name, or is nil if no task has it.
// If several have it, it allows what any of them does.
func Param(name string) *ParamInfo {
	if common := commonParam(name); common != nil {
		return common
	}
	var merged *ParamInfo
	for _, task := range tasks {
		own := findParam(task.Params, name)
		if own == nil {
			continue
		}
		if merged == nil {
			merged = new(*own)
		}
		merged.Min = min(merged.Min, own.Min)
		merged.Max = max(merged.Max, own.Max)
		for _, choice := range own.OneOf {
			if len(merged.OneOf) > 0 && !slices.Contains(merged.OneOf, choice) {
				merged.OneOf = append(slices.Clip(merged.OneOf), choice)
			}
		}
	}
	return merged
}

func findParam(infos []ParamInfo, name string) *ParamInfo {
	for i := range infos {
		if infos[i].Name == name {
			return &infos[i]
		}
	}
	return nil
}

// Numeric reports whether the parameter is a number.
func (info *ParamInfo) Numeric() bool {
	_, numeric := info.Default.(float64)
	return numeric
}

// Allows reports whether the parameter takes a value of its type.
func (info *ParamInfo) Allows(value any) bool {
	switch value := value.(type) {
	case float64:
		return value >= info.Min && value <= info.Max && (info.Step == 0 || math.Mod(value, info.Step) == 0)
	case string:
		return len(info.OneOf) == 0 || slices.Contains(info.OneOf, value)
	}
	return true
}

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
