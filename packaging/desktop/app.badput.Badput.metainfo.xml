<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>app.badput.Badput</id>
  <name>Badput</name>
  <summary>See where a training run's capacity went, and why</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>GPL-3.0-only</project_license>
  <description>
    <p>
      Badput reads the logs and traces that a GPU training run left behind. It shows a timeline of job states,
      a heatmap of ranks and a waterfall of losses, and leads from each loss to its cause and its evidence.
    </p>
  </description>
  <launchable type="desktop-id">badput.desktop</launchable>
  <provides>
    <binary>badput</binary>
    <mediatype>application/x-badput</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
