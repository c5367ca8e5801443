package passes

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/convir/convir/ir/nearest"
)

// Option describes a field of a pass that text can set.
type Option struct {
	Name, Help string
	Kind       string // "bool", "int", "string" or "ints"
	Value      string // the present value, as a pipeline spells it

	field []int
}

// Options returns the options of pass, in the order of its fields.
func Options(pass Pass) (options []Option) {
	value := reflect.Indirect(reflect.ValueOf(pass))
	if value.Kind() != reflect.Struct {
		return nil
	}
	for _, field := range reflect.VisibleFields(value.Type()) {
		if name, ok := field.Tag.Lookup("option"); ok && field.IsExported() {
			kind, text := describe(value.FieldByIndex(field.Index))
			options = append(options, Option{name, field.Tag.Get("help"), kind, text, field.Index})
		}
	}
	return options
}

func describe(v reflect.Value) (kind, text string) {
	switch v.Kind() {
	case reflect.String:
		if text = v.String(); strings.ContainsFunc(text, needsQuotes) {
			text = strconv.Quote(text)
		}
		return "string", text
	case reflect.Slice:
		return "ints", strings.ReplaceAll(strings.Trim(fmt.Sprint(v), "[]"), " ", ",")
	case reflect.Bool:
		return "bool", strconv.FormatBool(v.Bool())
	}
	return "int", strconv.FormatInt(v.Int(), 10)
}

// needsQuotes holds for what would end a bare value or be trimmed from it: every kind of space, and what does not print.
func needsQuotes(c rune) bool { return strings.ContainsRune(` {}"'`, c) || !strconv.IsPrint(c) }

// Configure returns a copy of pass with the options in text set, as in "tile=8,8 unroll name='a b'".
func Configure(pass Pass, text string) (Pass, error) {
	text = strings.TrimSpace(text)
	if inner, ok := enclosed(text, '{', '}'); ok {
		text = inner
	}
	words, err := splitWords(text)
	if err != nil || len(words) == 0 {
		return pass, err
	}
	original, options := reflect.ValueOf(pass), Options(pass)
	changed := reflect.New(reflect.Indirect(original).Type())
	changed.Elem().Set(reflect.Indirect(original))
	for _, word := range words {
		name, value, hasValue := strings.Cut(word, "=")
		i := slices.IndexFunc(options, func(o Option) bool { return o.Name == name })
		if i < 0 {
			return nil, unknownOption(pass, options, name)
		}
		if err := set(changed.Elem().FieldByIndex(options[i].field), unquote(value), hasValue); err != nil {
			return nil, fmt.Errorf("option '%s' of pass '%s' %w", name, pass.Info().Name, err)
		}
	}
	if original.Kind() != reflect.Pointer {
		changed = changed.Elem()
	}
	return changed.Interface().(Pass), nil
}

func unknownOption(pass Pass, options []Option, name string) error {
	var names []string
	for _, o := range options {
		names = append(names, o.Name)
	}
	hint := nearest.Hint(name, names)
	if hint == "" && len(names) > 0 {
		hint = "; it has " + strings.Join(names, ", ")
	}
	return fmt.Errorf("pass '%s' has no option '%s'%s", pass.Info().Name, name, hint)
}

func set(field reflect.Value, text string, hasValue bool) error {
	switch kind := field.Kind(); {
	case kind == reflect.Bool:
		on, err := strconv.ParseBool(text)
		if hasValue && err != nil {
			return fmt.Errorf("is true or false, not %q", text)
		}
		field.SetBool(on || !hasValue)
	case !hasValue:
		return errors.New("needs a value")
	case kind == reflect.String:
		field.SetString(text)
	case kind == reflect.Slice:
		items := strings.FieldsFunc(text, func(c rune) bool { return c == ',' || c == ' ' })
		field.Set(reflect.MakeSlice(field.Type(), len(items), len(items)))
		for i, item := range items {
			if err := set(field.Index(i), item, true); err != nil {
				return err
			}
		}
	default:
		n, err := strconv.ParseInt(text, 10, field.Type().Bits())
		if err != nil {
			return fmt.Errorf("takes integers, not %q", text)
		}
		field.SetInt(n)
	}
	return nil
}

func enclosed(text string, opener, closer byte) (string, bool) {
	if len(text) < 2 || text[0] != opener || text[len(text)-1] != closer {
		return text, false
	}
	return text[1 : len(text)-1], true
}

func unquote(value string) string {
	if inner, ok := enclosed(value, '\'', '\''); ok {
		return inner
	}
	if inner, err := strconv.Unquote(value); err == nil && value[0] == '"' {
		return inner
	}
	inner, _ := enclosed(value, '{', '}')
	return inner
}

// splitWords cuts text at the spaces that are outside quotes and braces.
func splitWords(text string) (words []string, err error) {
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		end, err := indexOutside(text, " \t\r\n")
		if err != nil {
			return nil, err
		}
		words, text = append(words, text[:end]), text[end:]
	}
	return words, nil
}

// indexOutside returns where the first of stops stands outside quotes and braces, or else len(text).
func indexOutside(text, stops string) (int, error) {
	var quote byte
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote == '"' && c == '\\':
			i++
		case c == quote:
			quote = 0
		case quote != 0:
		case depth == 0 && strings.IndexByte(stops, c) >= 0:
			return i, nil
		case c == '"' || c == '\'':
			quote = c
		case c == '{':
			depth++
		case c == '}':
			depth--
		}
	}
	if quote != 0 || depth != 0 {
		return 0, errors.New("a pass's options have an unmatched quote or brace")
	}
	return len(text), nil
}
