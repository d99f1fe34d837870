from enrollment.log.catalogue import Action as Action
