{#- Located photos, or their alternatives: a map tip with the photo, and an action that opens it.
    QGIS evaluates what stands between [% and %], where a percent sign must be written as char(37) or an entity. -#}
{% extends "layer.qml" %}
{% block categories %}|MapTips|Actions{{ "|Forms" if not are_alternatives }}{% endblock %}
{% block extras %}
{% autoescape false %}
{# A layer from elsewhere could name a program or a web address, so only picture files are opened. #}
{% macro picture(field) -%}
if(regexp_match(lower(attribute('{{ field }}')), '^(/|[a-z]:|\\\\\\\\).*[.](jpe?g|png|webp|tiff?|hei[cf])$'), attribute('{{ field }}'), NULL)
{%- endmacro %}
{% macro image(field) -%}
'<img width="320" src="file:' || if(left({{ picture(field) }}, 2) = char(92) || char(92), '', '///') || replace({{ picture(field) }},
  array(char(37), char(92), '#', '?', '&', char(34)),
  array(char(37) || '25', '/', char(37) || '23', char(37) || '3F', char(37) || '26', char(37) || '22')) || '">'
{%- endmacro %}
{% macro text(field) %}coalesce({{ field | as_html }}, ''){% endmacro %}
<mapTip enabled="1">{% filter forceescape %}
[% coalesce({{ image("gt_path") }} || '<br>', '') %]
{%- if are_alternatives %}
[% {{ text("gt_photo") }} %]<br>[% 'Alternative ' || to_int(gt_rank) || ', ' || round(100 * gt_probability) || '&#37;' %]
{%- else %}
[% {{ text("gt_confidence") }} || if(gt_radius_m > 0, ', by ' || {{ text("gt_basis") }}, '') %]<br>[% {{ text("gt_tags") }} %]
{{- "<br>" }}[% coalesce('Matches<br>' || {{ image("gt_match") }}, try({{ text("gt_match") }}, '')) %]
{%- endif %}
{% endfilter %}</mapTip>
{% set id = "{6e0f5b0c-1d3a-4a63-9d55-67656f746f70}" %}
<attributeactions>
<defaultAction key="Canvas" value="{{ id }}"/>
{# Type 5 is "open a URL". #}
<actionsetting id="{{ id }}" type="5" name="Open the photo" action="[% {{ picture('gt_path') | forceescape }} %]">
<actionScope id="Feature"/><actionScope id="Canvas"/>
</actionsetting>
</attributeactions>
{% endautoescape %}
{% if not are_alternatives %}
<fieldConfiguration><field name="gt_confirmed"><editWidget type="CheckBox"/></field></fieldConfiguration>
{% endif %}
{% endblock %}
