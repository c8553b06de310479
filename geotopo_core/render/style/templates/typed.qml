{#- Typed streets. The map tip has the street's name, its main type, its other types of 10% or more, and the reason.
    QGIS evaluates what stands between [% and %], where a percent sign must be written as an entity. -#}
{% extends "layer.qml" %}
{% block categories %}|MapTips{% endblock %}
{% block extras %}
<mapTip enabled="1">{% filter forceescape %}{% autoescape false %}
{% macro line(number) -%}
'<span style="color: {{ colours[number - 1] }}">&#9632;</span> {{ names[number - 1] | as_entities }} '
{%- if "gt_p%d" % number in columns %} || floor(100 * gt_p{{ number }} + 1e-4) || '&#37;'{% endif %}
{%- endmacro %}
{% set numbers = range(1, names | length + 1) %}
{% if name_field %}[% coalesce('<b>' || nullif({{ name_field | as_html }}, '') || '</b><br>', '') %]{% endif %}
[% CASE {% for number in numbers %}WHEN gt_type = {{ number }} THEN {{ line(number) }} {% endfor %}ELSE '{{ untyped }}' END %]
{%- for number in numbers if "gt_p%d" % number in columns %}
[% if(gt_type != {{ number }} AND gt_p{{ number }} >= 0.1, '<br>' || {{ line(number) }}, '') %]
{%- endfor %}
{% for why in (["gt_why", "gt_basis"] | select("in", columns) | list)[:1] %}[% coalesce('<br><i>' || {{ why | as_html }} || '</i>', '') %]{% endfor %}
{% endautoescape %}{% endfilter %}</mapTip>
{% endblock %}
