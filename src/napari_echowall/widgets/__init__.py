"""Everything that a user sees in napari.

``model``
    The truth. A viewer has one `Session`, which all docks share. It holds a `Case`
    for each loop: the `Cine`, the `Track` with its undo history, and the layers
    that were made for it.
``views``
    Layers drawn from the model, and the edits that come back from them.
``parts``
    What panels are built from: `Panel`, `Dock`, forms, tables, plots and dialogs.
``panels``
    One step of the job each. ``docks`` and ``guide`` stack them into docks.

A panel reads ``self.session.cine`` and ``self.session.track`` in `Panel.refresh`,
and changes them only through the session. Workers get values and return values;
only the GUI thread touches layers. This package itself imports nothing, so that
napari starts without it.

To add a dock, subclass `parts.panel.Panel`, and name it in the ``PANELS`` of a
subclass of `parts.dock.Dock`. The guided dock shows the same panels.

=============================== ===================================================
To                              Use
=============================== ===================================================
follow or move the time slider  ``session.frame_changed``, ``session.frame``
change the track, undoably      ``session.edit(track.replace(analysis=...))``
do long work, with Cancel       ``session.run(title, work, then)``
recompute quietly after an edit `model.jobs.Latest`
edit a `Settings` class         `parts.form.SettingsForm` in a `parts.controls.Fold`
choose a Labels layer           `parts.labels.LabelsChoice`
have a point clicked            `parts.pick.Pick`
ask for the true frame rate     ``parts.rate.RateField(only_if_needed=True)``
show a table or a curve         `parts.table.Table`, `parts.plot.Plot`
write a file                    ``dialogs.save_path``, then ``overwrite=True``
=============================== ===================================================

Saving the track, the report and the study table are in `panels.export`.
"""
